package load

import (
	"cmp"
	"errors"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
)

// maxListedPods bounds the ready times that algorithm: absolute takes, one for each new pod.
const maxListedPods = 1_000_000

// Subject is an autoscaler from a manifest, ready to be replayed.
type Subject struct {
	replay.Autoscaler
	// Label is printable, and differs from that of any subject loaded with it.
	Label  string
	Object *unstructured.Unstructured
	// Live is true if both the autoscaler and its ScalingPolicy come from a cluster.
	Live   bool
	Metric string
	// External is true of a metric whose history Datadog may have.
	External bool
	// WhyPerReplica names the setting that makes PerReplica true, where it is.
	WhyPerReplica string
	// Summary gives the settings that matter most, in a few words.
	Summary string
	// Goal comes from a predictive ScalingPolicy, in either mode; nil without one.
	Goal *forecast.Goal
	// Predicts is true where that policy's forecast may make the proposal.
	Predicts bool
	// Notes say what in the manifests a replay leaves out, or what may surprise.
	Notes []string
}

func (p pairing) compile() (Subject, error) {
	subject := Subject{Object: p.autoscaler.Object, Live: p.live()}
	if subject.Object.GetKind() == hpa.Kind {
		err := subject.compileHPA()
		return subject, err
	}
	var policy *unstructured.Unstructured
	if p.policy != nil {
		policy = p.policy.Object
		if p.policy.Source == "" && !subject.Live {
			subject.Notes = append(subject.Notes, "it keeps the live ScalingPolicy, as it would if applied")
		}
	}
	err := subject.compileWPA(policy)
	return subject, err
}

func oneMetric(count int) error {
	switch {
	case count == 0:
		return errors.New("it has no metric; add the one that the history is of")
	case count > 1:
		return fmt.Errorf("it has %d metrics, and one demand cannot say how the others would have moved; give -f a copy with only one", count)
	}
	return nil
}

func (s *Subject) compileHPA() error {
	decoded, err := HPA(s.Object)
	if err != nil {
		return err
	}
	policy, err := hpa.Compile(&decoded.Spec)
	if err == nil {
		err = oneMetric(len(policy.Metrics))
	}
	if err != nil {
		return err
	}
	metric := policy.Metrics[0]
	s.Autoscaler, s.Metric, s.External = replay.HPA{Policy: policy}, metric.Name, metric.Type == autoscalingv2.ExternalMetricSourceType
	s.WhyPerReplica = fmt.Sprintf("its metric has the type %s and the target type %s", metric.Type, metric.TargetType)
	s.Summary = fmt.Sprintf("HPA, %s target %.6g, %d to %d replicas", metric.TargetType, float64(metric.Target)/1000, policy.Min, policy.Max)
	if metric.TargetType == autoscalingv2.UtilizationMetricType {
		s.Notes = append(s.Notes, "its target is a utilization, so demand and capacity count in percent of one pod's request")
	}
	return nil
}

func (s *Subject) compileWPA(extension *unstructured.Unstructured) error {
	written, err := spec.Decode(s.Object)
	if err != nil {
		return err
	}
	policy, err := spec.Compile(&written)
	switch {
	case err != nil:
		return err
	case written.Recommender != nil:
		return errors.New("it follows a recommender, whose past advice is unknown; give -f a copy with a metric in its place")
	case len(policy.Metrics) != 1:
		return oneMetric(len(policy.Metrics))
	}
	s.noteSpec(&written, &policy)
	if extension != nil {
		if err := s.extend(&policy, extension); err != nil {
			return fmt.Errorf("its ScalingPolicy must be corrected first: %w", err)
		}
	}
	wpa, metric := replay.WPA{Policy: policy, ReadinessDelay: spec.Seconds(written.ReadinessDelaySeconds)}, policy.Metrics[0]
	if _, most := wpa.Bounds(); most > maxListedPods && !policy.Average {
		return fmt.Errorf("it allows %d replicas, over the limit of %d for algorithm: absolute; lower maxReplicas", most, maxListedPods)
	}
	s.Autoscaler, s.Metric, s.External = wpa, metric.Name, metric.Source == decision.External
	s.WhyPerReplica = fmt.Sprintf(`its algorithm is %.40q and not "average"`, cmp.Or(written.Algorithm, "absolute"))
	s.Summary = fmt.Sprintf("WPA, watermarks %.6g to %.6g, %d to %d replicas", metric.Low, metric.High, policy.Min, policy.Max)
	if s.Predicts = policy.Predicts(); s.Predicts {
		s.Summary = fmt.Sprintf("WPA, predictive with a %.6g%% budget, %d to %d replicas", 100*policy.Predictive.Budget, policy.Min, policy.Max)
	}
	return nil
}

func (s *Subject) noteSpec(written *wpav1alpha1.Spec, policy *decision.Policy) {
	for _, finding := range findings.Review(written, policy, nil) {
		s.Notes = append(s.Notes, finding.Message)
	}
	if written.DryRun {
		s.Notes = append(s.Notes, "dryRun is ignored, so this is what it would do once that is off")
	}
	if settings, _ := spec.ReadAnnotations(s.Object.GetAnnotations()); settings.LifecycleControl {
		s.Notes = append(s.Notes, "lifecycle control is not replayed, so its monitor counts as OK")
	}
	if !policy.Average && policy.Metrics[0].Source == decision.Resource {
		s.Notes = append(s.Notes, "its watermarks are compared with the sum over all pods; for a figure per pod, set algorithm: average")
	}
}
