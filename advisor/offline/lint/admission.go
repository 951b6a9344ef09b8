package lint

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	ddmv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

const (
	// maxRefusals is how many faults of one object are worth reading.
	maxRefusals = 20
	// maxValues bounds schema validation, which is quadratic in the faults. A WPA with 64 metrics has about 1,000 values.
	maxValues = 5000
)

type kind struct {
	name, resource string
	version        schema.GroupVersion
	shape          reflect.Type
	// schema is nil for the HPA, which has no CRD.
	schema func() *crdSchema
}

var kinds = []kind{
	customKind[wpav1alpha1.WatermarkPodAutoscaler](wpav1alpha1.Kind, "watermarkpodautoscalers", wpav1alpha1.GroupVersion),
	customKind[ddmv1alpha1.DatadogMetric](ddmv1alpha1.Kind, "datadogmetrics", ddmv1alpha1.GroupVersion),
	customKind[policyv1alpha1.ScalingPolicy](load.PolicyKind, "scalingpolicies", policyv1alpha1.GroupVersion),
	customKind[policyv1alpha1.CapacityProvider](load.CapacityKind, "capacityproviders", policyv1alpha1.GroupVersion),
	{hpa.Kind, "hpa", autoscalingv2.SchemeGroupVersion, reflect.TypeFor[autoscalingv2.HorizontalPodAutoscaler](), nil},
}

func customKind[T any](name, resource string, version schema.GroupVersion) kind {
	return kind{name, resource, version, reflect.TypeFor[T](), sync.OnceValue(func() *crdSchema { return readSchema(version.Group, resource) })}
}

// admit finds what the API server would refuse in an object, without asking one.
// It assumes strict field validation, which is kubectl's default.
func (o *object) admit(k kind) {
	if o.Object.GetKind() != k.name {
		o.add(findings.MisspeltValue.Errorf("kind", "is %q; write %s", o.Object.GetKind(), k.name))
	}
	if shape := o.checkVersion(k); shape != nil && !o.checkFields(k, shape) {
		return
	}
	o.checkMetadata()
	if k.schema != nil {
		for _, refusal := range k.schema().validate(o.Object.Object) {
			o.addUnlessSaid(refusal)
		}
	} else {
		o.checkHPAMetrics()
	}
	o.found = o.found[:min(len(o.found), maxRefusals)]
}

// kindOf tolerates a misspelt kind or group, but ignores another project's kind of the same name.
func kindOf(object *unstructured.Unstructured) (kind, bool) {
	group, _, _ := strings.Cut(object.GetAPIVersion(), "/")
	for _, k := range kinds {
		switch ours := load.MeantFor(object, k.version.Group); {
		case object.GetKind() == k.name && (ours || k.name != load.PolicyKind && k.name != load.CapacityKind && !strings.Contains(group, ".")):
			return k, true
		case ours && findings.IsTypo(object.GetKind(), k.name):
			return k, true
		}
	}
	return kind{}, false
}

// checkVersion returns the Go type to check fields against, if there is one.
func (o *object) checkVersion(k kind) reflect.Type {
	switch version, isHPA := o.Object.GetAPIVersion(), k.name == hpa.Kind; {
	case version == k.version.String():
	case isHPA && version == "autoscaling/v1":
		return reflect.TypeFor[autoscalingv1.HorizontalPodAutoscaler]()
	case isHPA && version == "autoscaling/v2beta1":
		o.add(findings.UnservedAPIVersion.Errorf("apiVersion", "autoscaling/v2beta1 was removed in Kubernetes 1.25; "+
			"rewrite the metrics for autoscaling/v2, or make a WPA of it with `kubectl wpa convert`"))
		return nil
	case isHPA && version == "autoscaling/v2beta2":
		o.add(findings.UnservedAPIVersion.Errorf("apiVersion", "autoscaling/v2beta2 was removed in Kubernetes 1.26; write autoscaling/v2, which has the same fields"))
	default:
		o.add(findings.UnservedAPIVersion.Errorf("apiVersion", "%.80q has no %s; write %s", version, k.name, k.version))
	}
	return k.shape
}

// checkFields finds unknown fields and values of the wrong type, in plainer words
// than the API server's. It returns false if it stopped at a limit.
func (o *object) checkFields(k kind, shape reflect.Type) (complete bool) {
	values := 0
	for f := range (fields.Field{Value: o.Object.Object, Type: shape}).Walk() {
		decimal, isDecimal := f.Value.(float64)
		switch mistyped := f.CheckType(); {
		case len(o.found) == maxRefusals:
			return false
		case f.Type == nil:
			o.add(findings.UnknownField.Errorf("", "%.100q is not a field of a %s, so kubectl refuses it; %s", f.Path, k.name, findings.Respell(f, k.resource)).At(f.Path))
		case fields.Path("status").Contains(f.Path): // which the API server drops
		case values == maxValues:
			o.add(findings.InvalidSpec.Errorf(f.Path, "is past the limit of %d values in one object; shorten its lists", maxValues))
			return false
		case f.Overflows():
			o.add(findings.InvalidSpec.From(mistyped))
		case mistyped != nil:
			o.add(findings.RefusedByAPIServer.From(mistyped))
		case isDecimal && decimal != math.Trunc(decimal) && k.schema != nil: // a quantity, which a CRD takes as an integer or a string
			o.refuse(f.Path, `is %v; the API server refuses a bare decimal here, so quote it: "%s"`, decimal, strconv.FormatFloat(decimal, 'f', -1, 64))
		default:
			values++
		}
	}
	return true
}

func (o *object) checkMetadata() {
	const allowed = "use lower-case letters, digits and '-'"
	switch name := o.Object.GetName(); {
	case o.refusedWithin("metadata"):
		return
	case name == "" && o.Object.GetGenerateName() == "":
		o.refuse("metadata.name", "is missing; add it")
	case name != "" && len(content.IsDNS1123Subdomain(name)) > 0:
		o.refuse("metadata.name", "is %.60q; %s or '.', 253 at most", name, allowed)
	}
	if namespace := o.Object.GetNamespace(); namespace != "" && len(content.IsDNS1123Label(namespace)) > 0 {
		o.refuse("metadata.namespace", "is %.60q; %s, 63 at most", namespace, allowed)
	}
	if faults := metavalidation.ValidateLabels(o.Object.GetLabels(), field.NewPath("")); len(faults) > 0 {
		first := slices.MinFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
		o.refuse("metadata.labels", "has %.80q; use letters, digits and '-', '_' or '.' between them, 63 at most", first.BadValue)
	}
}

func (o *object) refuse(path fields.Path, format string, arguments ...any) {
	o.add(findings.RefusedByAPIServer.Errorf(path, format, arguments...))
}
