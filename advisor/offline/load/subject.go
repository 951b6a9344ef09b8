package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// maxListedPods bounds the ready times that algorithm: absolute takes, one for each new pod.
const maxListedPods = 1_000_000

// Subject is an autoscaler from a manifest, ready to be replayed.
type Subject struct {
	replay.Tunable
	// Label is printable, and differs from that of any subject loaded with it.
	Label  string
	Object *unstructured.Unstructured
	// Live is true if both the autoscaler and its ScalingPolicy come from a cluster.
	Live bool
	// Metrics has at least one.
	Metrics []Metric
	// HPAName is that of the HPA which does the scaling, if one does.
	HPAName string
	// WhyPerReplica names the setting that makes the first metric per replica, where it is.
	WhyPerReplica string
	// Summary gives the settings that matter most, in a few words.
	Summary string
	// Goal comes from a predictive ScalingPolicy, in either mode; nil without one. What that leaves to be measured is 0.
	Goal *forecast.Goal
	// Predicts is true where that policy's forecast may make the proposal.
	Predicts bool
	// Notes say what in the manifests a replay leaves out, or what may surprise.
	Notes []string

	// extension is its ScalingPolicy, if it has one. Where it Predicts, forecast is the index of that demand in Metrics.
	extension *unstructured.Unstructured
	forecast  int
	lead      int
	triggers  []trigger
}

// Autoscaler compiles a ScaledObject, or an HPA or a WPA with its ScalingPolicy, which may be nil.
func Autoscaler(object, policy *unstructured.Unstructured) (subject Subject, err error) {
	switch subject.Object = object; object.GetKind() {
	case hpa.Kind:
		var decoded *autoscalingv2.HorizontalPodAutoscaler
		if decoded, err = HPA(object); err == nil {
			subject.HPAName, err = decoded.Name, subject.compileHPASpec(&decoded.Spec)
		}
		if err == nil {
			err = subject.extendHPA(policy)
		}
	case ScaledObjectKind:
		err = subject.compileScaledObject()
	default:
		err = subject.compileWPA(policy)
	}
	return subject, err
}

// TargetOf reads what an autoscaler scales, even if the rest of its spec is invalid.
func TargetOf(autoscaler *unstructured.Unstructured) (target autoscalingv2.CrossVersionObjectReference) {
	field := func(name string) string {
		value, _, _ := unstructured.NestedString(autoscaler.Object, "spec", "scaleTargetRef", name)
		return value
	}
	target.APIVersion, target.Kind, target.Name = cmp.Or(field("apiVersion"), "apps/v1"), cmp.Or(field("kind"), "Deployment"), field("name")
	for _, kind := range []string{"Deployment", "StatefulSet"} {
		if strings.EqualFold(target.Kind, kind) {
			target.Kind = kind
		}
	}
	return target
}

func (p pairing) compile() (Subject, error) {
	var policy *unstructured.Unstructured
	if p.policy != nil {
		policy = p.policy.Object
	}
	subject, err := Autoscaler(p.autoscaler.Object, policy)
	if subject.Live = p.live(); policy != nil && p.policy.Source == "" && !subject.Live {
		subject.Notes = slices.Insert(subject.Notes, 0, "it keeps the live ScalingPolicy, as it would if applied")
	}
	return subject, err
}

func (s *Subject) compileHPASpec(written *autoscalingv2.HorizontalPodAutoscalerSpec) error {
	policy, err := hpa.Compile(written)
	if err != nil {
		return err
	}
	policyLast(policy.Metrics, func(m hpa.Metric) string { return m.Name })
	for _, m := range policy.Metrics {
		if metricname.IsPolicy(m.Name) {
			break
		}
		metric := Metric{Name: m.Name, Suffix: m.Suffix, Selector: m.Selector, External: m.Type == autoscalingv2.ExternalMetricSourceType}
		if m.PerPod() && m.Type != autoscalingv2.PodsMetricSourceType {
			metric.Resource, metric.Container, metric.Utilization = corev1.ResourceName(m.Name), m.Of, m.TargetType == autoscalingv2.UtilizationMetricType
		}
		s.Metrics = append(s.Metrics, metric)
	}
	metric := policy.Metrics[0]
	s.Tunable = replay.HPA{Policy: policy}
	s.WhyPerReplica = fmt.Sprintf("its metric has the type %s and the target type %s", metric.Type, metric.TargetType)
	s.Summary = fmt.Sprintf("HPA, %s target %s%s, %d to %d replicas", metric.TargetType, metric.Suffix.Exact(float64(metric.Target)/1000), s.otherMetrics(), policy.Min, policy.Max)
	return nil
}

func (s *Subject) otherMetrics() string {
	if len(s.Metrics) <= 1 {
		return ""
	}
	return fmt.Sprintf(" on the first of %d metrics", len(s.Metrics))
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
	case len(policy.Metrics) == 0:
		return errors.New("it has no metric; add the one that the history is of")
	}
	for i, m := range policy.Metrics {
		metric := Metric{Name: m.Name, Suffix: m.Suffix, External: m.Source == decision.External}
		if metric.External {
			metric.Selector = written.Metrics[i].External.MetricSelector
		} else {
			metric.Resource = corev1.ResourceName(m.Name)
		}
		s.Metrics = append(s.Metrics, metric)
	}
	s.noteSpec(&written, &policy)
	if extension != nil {
		if err := s.extendWPA(&policy, extension); err != nil {
			return err
		}
	}
	wpa, metric := replay.WPA{Policy: policy, ReadinessDelay: spec.Seconds(written.ReadinessDelaySeconds)}, policy.Metrics[0]
	if _, most := wpa.Bounds(); most > maxListedPods && !policy.Average {
		return fmt.Errorf("it allows %d replicas, over the limit of %d for algorithm: absolute; lower maxReplicas", most, maxListedPods)
	}
	s.Tunable = wpa
	s.WhyPerReplica = fmt.Sprintf(`its algorithm is %.40q and not "average"`, cmp.Or(written.Algorithm, "absolute"))
	s.Summary = fmt.Sprintf("WPA, watermarks %s to %s%s, %d to %d replicas", metric.Suffix.Exact(metric.Low), metric.Suffix.Exact(metric.High), s.otherMetrics(), policy.Min, policy.Max)
	if s.Predicts = policy.Predicts(); s.Predicts {
		s.forecast = policy.DemandMetric()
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
