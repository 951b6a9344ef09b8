package load

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
)

// The kinds that have no constant elsewhere.
const (
	PolicyKind   = "ScalingPolicy"
	CapacityKind = "CapacityProvider"
)

// MeantFor reports whether an object's apiVersion names an API group, or is a near
// miss of it, such as advisor.tidemark.dev, tidemark.io or autoscaling.k8s.io.
func MeantFor(object *unstructured.Unstructured, group string) bool {
	written, _, _ := strings.Cut(object.GetAPIVersion(), "/")
	project, _, _ := strings.Cut(group, ".")
	return slices.Contains(strings.Split(written, "."), project) || findings.IsTypo(written, group)
}
