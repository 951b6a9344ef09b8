// Package histories answers requests for a MetricHistory.
package histories

import (
	"cmp"
	"context"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/provider"
	"github.com/tidemark-autoscaler/tidemark/provider/history"
)

// timeLimit leaves room to answer before the library gives up on a create, at 34 s.
const timeLimit = 25 * time.Second

// Source knows autoscalers, and the past of metrics and workloads. Its errors carry a status.
type Source interface {
	// ExternalMetrics are those of a WPA, or of hpa:NAME.
	ExternalMetrics(namespace, autoscaler string) ([]provider.Metric, error)
	// Targets has what each autoscaler of a namespace scales, by the same names.
	Targets(namespace string) (map[string]autoscalingv2.CrossVersionObjectReference, error)
	// Workloads asks Datadog which a namespace has had.
	Workloads(ctx context.Context, namespace string, from, until time.Time) ([]history.Workload, error)
	History(context.Context, provider.HistoryRequest) (provider.History, error)
}

// Storage stores nothing. With no list or delete verb, kubectl get, the
// namespace controller and the garbage collector pass it by.
type Storage struct {
	Source     Source
	Authorizer authorizer.UnconditionalAuthorizer
	Clock      clock.PassiveClock
}

var _ interface {
	rest.Storage
	rest.Scoper
	rest.SingularNameProvider
	rest.Creater
} = (*Storage)(nil)

// New implements rest.Storage.
func (*Storage) New() runtime.Object { return &v1alpha1.MetricHistory{} }

// Destroy implements rest.Storage.
func (*Storage) Destroy() {}

// NamespaceScoped implements rest.Scoper.
func (*Storage) NamespaceScoped() bool { return true }

// GetSingularName implements rest.SingularNameProvider.
func (*Storage) GetSingularName() string { return "metrichistory" }

// Create answers in the status. A dry run makes every check that costs no quota.
func (s *Storage) Create(ctx context.Context, object runtime.Object, _ rest.ValidateObjectFunc, options *metav1.CreateOptions) (runtime.Object, error) {
	asked := object.(*v1alpha1.MetricHistory)
	namespace, spec := request.NamespaceValue(ctx), asked.Spec
	if problems := validate(namespace, spec); len(problems) > 0 {
		return nil, apierrors.NewInvalid(v1alpha1.GroupVersion.WithKind(v1alpha1.HistoryKind).GroupKind(), asked.Name, problems)
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	spec = s.withDefaults(spec)
	wanted, err := s.admit(ctx, namespace, spec)
	if err != nil {
		return nil, err
	}
	answer := &v1alpha1.MetricHistory{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: cmp.Or(asked.Name, nameOf(spec))}, Spec: spec}
	if len(options.DryRun) > 0 {
		return answer, nil
	}
	if spec.AllWorkloads {
		if wanted.Workloads, err = s.allWorkloads(ctx, namespace, spec); err != nil {
			return nil, err
		}
	}
	past, err := s.Source.History(ctx, wanted)
	if err != nil {
		return nil, err
	}
	answer.Status = statusOf(wanted, past, spec.ReplicasMetric != nil)
	return answer, nil
}

func (s *Storage) withDefaults(spec v1alpha1.MetricHistorySpec) v1alpha1.MetricHistorySpec {
	spec.Until = cmp.Or(spec.Until, &metav1.Time{Time: s.Clock.Now()})
	if spec.Autoscaler == "" && len(spec.Queries)+len(spec.Measures) == 0 {
		for _, measure := range history.UsualMeasures() {
			spec.Measures = append(spec.Measures, v1alpha1.Measure(measure))
		}
	}
	return spec
}

// admit checks the caller's rights, and finds all that can be found without Datadog.
func (s *Storage) admit(ctx context.Context, namespace string, spec v1alpha1.MetricHistorySpec) (wanted provider.HistoryRequest, err error) {
	wanted = provider.HistoryRequest{Namespace: namespace, Queries: spec.Queries, Cluster: spec.ClusterName, From: spec.From.Time, Until: spec.Until.Time}
	for _, measure := range spec.Measures {
		wanted.Measures = append(wanted.Measures, history.Measure(measure))
	}
	if err = s.authorize(ctx, namespace, spec); err != nil {
		return wanted, err
	}
	if wanted.Metrics, err = s.metricsOf(namespace, spec); err != nil {
		return wanted, err
	}
	wanted.Workloads, err = s.namedWorkloads(ctx, namespace, spec)
	return wanted, err
}

// nameOf names an answer that the caller has not.
func nameOf(spec v1alpha1.MetricHistorySpec) string { return cmp.Or(spec.Autoscaler, "workloads") }
