package capacityprovider

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// provider is a CapacityProvider, read and checked once.
type provider struct {
	metav1.ObjectMeta
	group nodecount.Group
	// invalid says why there is no group.
	invalid error
	status  v1alpha1.CapacityProviderStatus
}

func decode(object *unstructured.Unstructured) *provider {
	p := &provider{ObjectMeta: watch.Identity(object)}
	var spec v1alpha1.CapacityProviderSpec
	fields, _ := object.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec); err != nil {
		p.invalid = fmt.Errorf("correct the spec, which cannot be read: %w", err)
	} else {
		p.group, p.invalid = nodecount.Compile(&spec)
	}
	p.status = stored.Status[v1alpha1.CapacityProviderStatus](object)
	p.status.Conditions = stored.DatedConditions(p.status.Conditions)
	return p
}
