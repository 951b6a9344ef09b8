package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/fleet"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/history"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// readLive returns an autoscaler, and the policies beside it, oldest first, as that one is in force.
func (s *Scenario) readLive(ctx context.Context) ([]load.Document, error) {
	autoscaler, err := s.cluster.Client.Resource(s.named.Resource()).Namespace(s.cluster.Namespace).Get(ctx, s.named.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w in namespace %s; write NAME for a WPA, hpa:NAME for an HPA, or -f FILE for a manifest", err, s.cluster.Namespace)
	}
	if err != nil {
		return nil, err
	}
	documents := []load.Document{{Object: autoscaler}}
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
	multiplies := false
	for i, metric := range live.Metrics {
		multiplies = multiplies || metric.External && live.PerReplica(i)
	}
	if !multiplies && (f.replicasQuery != "" || f.replicasFile != "") {
		return fmt.Errorf("the metric of %s is total demand already; drop --replicas and --replicas-metric", live.Label)
	}
	service := fleet.Of(ctx, s.cluster, live)
	from, err := f.fetchHistory(ctx, s, env, service)
	if err != nil {
		return err
	}
	stated, hasStartup := f.statedRules(s)
	model, err := service.Model(advise.Options{Capacity: stated.Capacity, Startup: stated.Startup, Totals: f.total})
	if errors.Is(err, advise.ErrNoReplicas) {
		return askForReplicas(live, "pass --replicas-metric 'NAME{tag=value}' or --replicas CSV, or --total if the metric is a total after all")
	} else if err != nil {
		return fmt.Errorf("%s cannot be replayed: %s", live.Label, printable.Text(err.Error()))
	}
	s.Demand, s.Rules, s.Ran, s.totals, s.lead, s.pod = model.Demand, model.Rules, model.Ran, model.Totals, model.Subject.Lead().Key(), service.Pod
	s.Source = printable.Text(service.History.Metrics[s.lead].Query)
	if lead := model.Subject.Lead(); lead.Utilization {
		request, _ := service.Pod.Request(lead.Resource, lead.Container)
		s.suffix = figure.SuffixOf(&request)
	}
	if stated.Capacity == 0 {
		if printed, valid := figure.ParseQuantity(cmp.Or(live.Lead().Suffix, s.suffix).Format(s.Rules.Capacity)); valid {
			s.Rules.Capacity = figure.Float(printed) // so that --capacity can repeat the replay
		}
		s.notef("Capacity is measured (%s); --capacity states it.", model.CapacityFrom)
	}
	if hasStartup {
		s.Rules.Startup = stated.Startup
	} else {
		s.notef("Start-up is %s (%s); --startup states it.", Span(s.Rules.Startup), model.StartupFrom)
	}
	s.Rules.Lag = cmp.Or(f.lag.Duration, s.Rules.Lag)
	s.noteRounding()
	if s.OwnMemory = model.OwnMemory; s.OwnMemory {
		s.notef("A replay shares memory among the replicas, and nothing shows that this memory spreads, so other settings may do worse than their rows.")
	}
	if multiplies && !f.total {
		s.notef(multiplied)
	}
	// A young metric would otherwise spend its warm-up on the time before it began.
	if s.Demand.Start.Sub(from) > f.since.Duration/10 {
		s.notef("Datadog has no value before %s, so the history starts there.", Moment(s.Demand.Start))
	}
	return nil
}

// fetchHistory fills in a service's, and returns where it starts.
func (f *Flags) fetchHistory(ctx context.Context, s *Scenario, env plugin.Environment, service *advise.Service) (from time.Time, _ error) {
	until, badTime := f.end(env)
	replicasMetric, badMetric := history.ParseMetric(f.replicasQuery)
	replicas, badFile := f.readReplicasFile(s, env.In)
	if err := cmp.Or(badTime, badMetric, badFile); err != nil {
		return from, err
	}
	progress := plugin.NewProgress(env.ErrOut, "Fetching history")
	defer progress.End()
	source, err := f.source.Open(ctx, env, s.cluster, until.Add(-f.since.Duration), until, progress)
	if err != nil {
		return from, err
	}
	order := fleet.Order{Cluster: s.cluster, Source: source}
	var others []load.Metric
	for _, subject := range s.Subjects {
		others = append(others, subject.Metrics...)
	}
	order.Add(ctx, service, others...)
	if replicasMetric != nil {
		order.AddMetric(ctx, service, replicasMetric, func(series history.Series) {
			if replicas = &series.Series; series.Err != nil || series.Known() == 0 {
				err = fmt.Errorf("there is no history of %.200q: %w", f.replicasQuery, cmp.Or(series.Err, errors.New("check its name and tags")))
			}
		})
	}
	if refusal := order.Fetch(ctx, progress.Reach); refusal != nil {
		s.notef("The workload's own history is left out: %v.", refusal)
	}
	if replicas != nil {
		service.History.Ready = replicas.Between(source.From, source.Until)
	}
	return source.From, err
}

// Room is the replicas in all that today's nodes can hold of a live autoscaler's target, with what
// limits them. Where that is unknown, it is nil and the text says why.
func (s *Scenario) Room(ctx context.Context) (*int32, string) {
	if s.cluster.Client == nil {
		return nil, "name the live autoscaler for that"
	}
	live, err := inspect.Get[recommendationv1alpha1.Recommendation](ctx, s.cluster.Client.Resource(recommendationv1alpha1.Resource).Namespace(s.cluster.Namespace), s.named.String())
	switch {
	case err != nil:
		return nil, "Tidemark works that out, and gave no Recommendation (" + err.Error() + ")"
	case live.Placement == nil:
		return nil, "its Recommendation has no placement"
	}
	return live.Placement.Schedulable, live.Placement.Message
}

// HowToApply takes a file to be managed by whatever manages the live object.
func (s *Scenario) HowToApply(subject load.Subject, patch load.Object) (string, error) {
	object := subject.Object
	managedBy := cmp.Or(fleet.ManagerOf(object), fleet.ManagerOf(s.documents[0].Object))
	return HowToApply(s.cluster.Flags, object.GetKind(), object.GetNamespace(), object.GetName(), managedBy, patch)
}
