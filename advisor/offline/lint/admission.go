package lint

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	ddmv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

// maxRefusals is how many faults of one object are worth reading.
const maxRefusals = 20

type kind struct {
	name, resource string
	version        schema.GroupVersion
	shape          reflect.Type
	// custom is true for a kind with a CRD.
	custom bool
}

var kinds = []kind{
	{wpav1alpha1.Kind, "watermarkpodautoscalers", wpav1alpha1.GroupVersion, reflect.TypeFor[wpav1alpha1.WatermarkPodAutoscaler](), true},
	{ddmv1alpha1.Kind, "datadogmetrics", ddmv1alpha1.GroupVersion, reflect.TypeFor[ddmv1alpha1.DatadogMetric](), true},
	{load.PolicyKind, "scalingpolicies", policyv1alpha1.GroupVersion, reflect.TypeFor[policyv1alpha1.ScalingPolicy](), true},
	{load.CapacityKind, "capacityproviders", policyv1alpha1.GroupVersion, reflect.TypeFor[policyv1alpha1.CapacityProvider](), true},
	{hpa.Kind, "hpa", autoscalingv2.SchemeGroupVersion, reflect.TypeFor[autoscalingv2.HorizontalPodAutoscaler](), false},
}

// verdict is what the API server would say of an object.
type verdict struct {
	// Kind is spelt as it should be, and empty for a kind that is none of Tidemark's business.
	Kind     string
	Refusals []findings.Finding
}

// admit says what the API server would refuse in an object, without asking one.
// It assumes strict field validation, which is kubectl's default.
func admit(object *unstructured.Unstructured) verdict {
	k, known := kindOf(object)
	if !known {
		return verdict{}
	}
	c := checker{kind: k}
	if object.GetKind() != k.name {
		c.add(findings.MisspeltValue.Errorf("kind is %q; write %s", object.GetKind(), k.name))
	}
	if shape := c.checkVersion(object.GetAPIVersion()); shape != nil {
		c.checkFields(object.Object, shape)
	}
	c.checkMetadata(object)
	if k.custom {
		stored := maps.Clone(object.Object)
		delete(stored, "status") // which the API server drops
		c.checkSchema("", stored, schemaOf(k))
	} else {
		c.checkHPAMetrics(object)
	}
	return verdict{Kind: k.name, Refusals: c.refusals}
}

// kindOf leaves other projects their own kinds of the same name.
func kindOf(object *unstructured.Unstructured) (kind, bool) {
	group, _, _ := strings.Cut(object.GetAPIVersion(), "/")
	for _, k := range kinds {
		switch ours := load.MeantFor(object, k.version.Group); {
		case object.GetKind() == k.name && (ours || k.name != load.PolicyKind && k.name != load.CapacityKind && !strings.Contains(group, ".")):
			return k, true
		case ours && findings.Slip(object.GetKind(), k.name):
			return k, true
		}
	}
	return kind{}, false
}

type checker struct {
	kind     kind
	refusals []findings.Finding
	// mistyped are the paths of values of the wrong type, of which no more need be said.
	mistyped []string
}

func (c *checker) add(finding findings.Finding) {
	if !c.full() {
		c.refusals = append(c.refusals, finding)
	}
}

func (c *checker) full() bool { return len(c.refusals) == maxRefusals }

func (c *checker) refuse(path, format string, arguments ...any) {
	c.add(findings.RefusedByAPIServer.Errorf("%.200s %s", path, fmt.Sprintf(format, arguments...)))
}

// checkVersion returns the Go type to check fields against, if there is one.
func (c *checker) checkVersion(version string) reflect.Type {
	switch {
	case version == c.kind.version.String():
	case !c.kind.custom && version == "autoscaling/v1":
		return reflect.TypeFor[autoscalingv1.HorizontalPodAutoscaler]()
	case !c.kind.custom && version == "autoscaling/v2beta1":
		c.add(findings.UnservedAPIVersion.Errorf("apiVersion autoscaling/v2beta1 was removed in Kubernetes 1.25; " +
			"rewrite the metrics for autoscaling/v2, or make a WPA of it with `kubectl wpa convert`"))
		return nil
	case !c.kind.custom && version == "autoscaling/v2beta2":
		c.add(findings.UnservedAPIVersion.Errorf("apiVersion autoscaling/v2beta2 was removed in Kubernetes 1.26; write autoscaling/v2, which has the same fields"))
	default:
		c.add(findings.UnservedAPIVersion.Errorf("apiVersion %.80q has no %s; write %s", version, c.kind.name, c.kind.version))
	}
	return c.kind.shape
}

func (c *checker) checkMetadata(object metav1.Object) {
	const allowed = "use lower-case letters, digits and '-'"
	switch name := object.GetName(); {
	case c.isMistyped("metadata"):
		return
	case name == "" && object.GetGenerateName() == "":
		c.refuse("metadata.name", "is missing; add it")
	case name != "" && len(content.IsDNS1123Subdomain(name)) > 0:
		c.refuse("metadata.name", "is %.60q; %s or '.', 253 at most", name, allowed)
	}
	if namespace := object.GetNamespace(); namespace != "" && len(content.IsDNS1123Label(namespace)) > 0 {
		c.refuse("metadata.namespace", "is %.60q; %s, 63 at most", namespace, allowed)
	}
	if faults := metavalidation.ValidateLabels(object.GetLabels(), field.NewPath("")); len(faults) > 0 {
		first := slices.MinFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
		c.refuse("metadata.labels", "has %.80q; use letters, digits and '-', '_' or '.' between them, 63 at most", first.BadValue)
	}
}
