package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/history"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// readLive returns an autoscaler, and for a WPA the policies beside it, oldest first, as that one is in force.
func (s *Scenario) readLive(ctx context.Context) ([]load.Document, error) {
	autoscaler, err := s.cluster.Client.Resource(s.named.Resource()).Namespace(s.cluster.Namespace).Get(ctx, s.named.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w in namespace %s; write NAME for a WPA, hpa:NAME for an HPA, or -f FILE for a manifest", err, s.cluster.Namespace)
	}
	if err != nil {
		return nil, err
	}
	documents := []load.Document{{Object: autoscaler}}
	if s.named.IsHPA {
		return documents, nil
	}
	policies, err := s.cluster.Client.Resource(policyv1alpha1.ScalingPolicyResource).Namespace(s.cluster.Namespace).List(ctx, metav1.ListOptions{})
	switch {
	case apierrors.IsNotFound(err): // the CRD is optional
		return documents, nil
	case apierrors.IsForbidden(err):
		s.notef("You may not list ScalingPolicies in %s, so %s is replayed without any that it has.", s.cluster.Namespace, s.named)
		return documents, nil
	case err != nil:
		return nil, err
	}
	slices.SortFunc(policies.Items, func(a, b unstructured.Unstructured) int { return spec.ByPrecedence(&a, &b) })
	for i := range policies.Items {
		documents = append(documents, load.Document{Object: &policies.Items[i]})
	}
	return documents, nil
}

// fetchDemand checks all that it can first, as a fetch spends the organisation's quota.
func (f *Flags) fetchDemand(ctx context.Context, s *Scenario, env plugin.Environment, live load.Subject) error {
	counted := f.replicasQuery != "" || f.replicasFile != ""
	switch {
	case !live.External:
		return fmt.Errorf("%s follows %.80q, which is no External metric, so its history cannot be fetched; export it, and give the file to --trace", live.Label, live.Metric)
	case live.PerReplica() && !counted && !f.total:
		return askForReplicas(live, "pass --replicas-metric 'kubernetes_state.deployment.replicas_ready{kube_namespace=NAMESPACE,kube_deployment=NAME}' "+
			"or --replicas CSV, or --total if the metric is a total after all")
	case !live.PerReplica() && counted:
		return fmt.Errorf("the metric of %s is total demand already; drop --replicas and --replicas-metric", live.Label)
	}
	replicas, err := f.readReplicasFile(s, env.In)
	if err != nil {
		return err
	}
	now := env.Clock.Now()
	fetched, err := history.Fetch(ctx, s.cluster, history.Request{
		Autoscaler: s.named.String(), From: now.Add(-f.since.Duration), Until: now, ReplicasMetric: f.replicasQuery, Progress: env.ErrOut,
	})
	if err != nil {
		return err
	}
	if len(fetched.Metrics) != 1 {
		return errors.New("the autoscaler's metrics changed while their history was being fetched; run the command again")
	}
	metric := fetched.Metrics[0]
	s.Source, s.Demand = printable.Text(metric.Query), metric.Series
	if fetched.Replicas != nil {
		replicas = fetched.Replicas
	}
	if err := s.multiply(replicas); err != nil {
		return err
	}
	if minute := slices.IndexFunc(s.Demand.Values, func(value float64) bool { return value < 0 }); minute >= 0 {
		return fmt.Errorf("%s is negative at %s, which demand cannot be; clamp its query with clamp_min", s.Source, Moment(s.Demand.Time(minute)))
	}
	// A young metric would otherwise spend its warm-up on the time before it began.
	if s.Demand = s.Demand.Trimmed(); s.Demand.Start.Sub(metric.Start) > f.since.Duration/10 {
		s.notef("Datadog has no value before %s, so the history starts there.", Moment(s.Demand.Start))
	}
	return nil
}
