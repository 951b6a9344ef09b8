package inspect

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// Autoscaler names a WPA or an HPA.
type Autoscaler struct {
	Name  string
	IsHPA bool
}

// ParseAutoscaler takes NAME for a WPA, hpa:NAME, and what `kubectl get -o name` prints.
func ParseAutoscaler(argument string) (Autoscaler, error) {
	kind, name := "wpa", argument
	if at := strings.IndexAny(argument, ":/"); at >= 0 {
		kind, name = strings.ToLower(argument[:at]), argument[at+1:]
	}
	kind, _, _ = strings.Cut(kind, ".")
	switch kind = strings.TrimSuffix(kind, "s"); {
	case kind == "recommendation":
		return ParseAutoscaler(name)
	case name == "" || strings.ContainsAny(name, ":/") || name != printable.Text(name):
	case kind == "wpa" || kind == "watermarkpodautoscaler":
		return Autoscaler{Name: name}, nil
	case kind == "hpa" || kind == "horizontalpodautoscaler":
		return Autoscaler{Name: name, IsHPA: true}, nil
	}
	return Autoscaler{}, fmt.Errorf("%.80q names no autoscaler; write NAME for a WPA or hpa:NAME for an HPA, and give the namespace with -n", argument)
}

// String is the name of its Recommendation.
func (a Autoscaler) String() string {
	if a.IsHPA {
		return recommendationv1alpha1.HPAPrefix + a.Name
	}
	return a.Name
}

// Kind is WPA or HPA.
func (a Autoscaler) Kind() string {
	if a.IsHPA {
		return "HPA"
	}
	return "WPA"
}

// Resource is where its kind is served.
func (a Autoscaler) Resource() schema.GroupVersionResource {
	if a.IsHPA {
		return HPAs
	}
	return wpav1alpha1.Resource
}
