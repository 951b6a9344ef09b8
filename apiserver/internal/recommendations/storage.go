package recommendations

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// Source computes recommendations from memory. Each is new, with no
// resourceVersion, but what it points to may be shared.
type Source interface {
	Recommendation(namespace, name string) (*v1alpha1.Recommendation, bool)
	// Recommendations are sorted, and of all namespaces for "".
	Recommendations(namespace string, selector labels.Selector) []v1alpha1.Recommendation
	// PastScales are apart, since only a get may pay for them.
	PastScales(namespace, name string) []v1alpha1.Scale
	HasSynced() bool
}

// storage is read-only. With no delete verb, the namespace controller and the
// garbage collector pass it by.
type storage struct {
	source  Source
	clock   clock.WithTicker
	watched sharedQueries
}

var _ interface {
	rest.Storage
	rest.Scoper
	rest.SingularNameProvider
	rest.Getter
	rest.Lister
	rest.Watcher
} = (*storage)(nil)

func (*storage) New() runtime.Object     { return &v1alpha1.Recommendation{} }
func (*storage) NewList() runtime.Object { return &v1alpha1.RecommendationList{} }
func (*storage) Destroy()                {}
func (*storage) NamespaceScoped() bool   { return true }
func (*storage) GetSingularName() string { return "recommendation" }

func (s *storage) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	if err := s.checkSynced(); err != nil {
		return nil, err
	}
	recommendation, found := s.source.Recommendation(request.NamespaceValue(ctx), name)
	if !found {
		return nil, apierrors.NewNotFound(v1alpha1.Resource.GroupResource(), name)
	}
	err := stamp(recommendation) // first, so that a watch gives the same version
	recommendation.History = s.source.PastScales(recommendation.Namespace, name)
	return recommendation, err
}

// List returns everything at once, as the API lets a server do with a limit.
func (s *storage) List(ctx context.Context, options *metainternalversion.ListOptions) (runtime.Object, error) {
	if err := s.checkSynced(); err != nil {
		return nil, err
	}
	list, err := newQuery(ctx, options).run(s.source)
	if err != nil {
		return nil, err
	}
	if options.ResourceVersionMatch == metav1.ResourceVersionMatchExact && options.ResourceVersion != list.ResourceVersion {
		return nil, errNoHistory()
	}
	return list, nil
}

// checkSynced keeps a starting server from passing off a partial list as whole.
func (s *storage) checkSynced() error {
	if !s.source.HasSynced() {
		return apierrors.NewServiceUnavailable("Tidemark is starting, and has not yet read the cluster's autoscalers")
	}
	return nil
}
