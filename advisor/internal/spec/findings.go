package spec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/internal/decision"
)

// Finding is a problem with an autoscaler's settings.
type Finding = recommendationv1alpha1.Finding

const (
	codeInvalidSpec       = "InvalidSpec"
	codeMisspeltValue     = "MisspeltValue"
	codeNoSelector        = "NoSelector"
	codeUnknownField      = "UnknownField"
	codePercentAsRawUnits = "PercentAsRawUnits"

	maxUnknownFields = 8
)

func warning(code, format string, arguments ...any) Finding {
	return Finding{Code: code, Severity: recommendationv1alpha1.SeverityWarning, Message: fmt.Sprintf(format, arguments...)}
}

// Invalid is the finding for an error of Decode or Compile.
func Invalid(message string) Finding {
	return Finding{Code: codeInvalidSpec, Severity: recommendationv1alpha1.SeverityError, Message: message}
}

// NoSelector is the finding for a target whose pods cannot be found.
func NoSelector(kind string) Finding {
	return Finding{Code: codeNoSelector, Severity: recommendationv1alpha1.SeverityError, Message: "the scale subresource of this " + kind +
		" gives no selector, so its pods cannot be counted; set labelSelectorPath in its CRD, and check that its controller fills that field"}
}

// Review lists what is valid in a compiled spec, but probably not what was meant.
func Review(spec *wpav1alpha1.Spec, policy *decision.Policy) []Finding {
	var findings []Finding
	if value := spec.Algorithm; !slices.Contains([]string{"", algorithmAbsolute, algorithmAverage}, value) {
		findings = append(findings, warning(codeMisspeltValue,
			"spec.algorithm is %.40q, which acts as %q; write %q or %q, in lower case", value, algorithmAbsolute, algorithmAbsolute, algorithmAverage))
	}
	if value := spec.ConvergeTowardsWatermark; value != "" && policy.Converge == decision.NoConvergence {
		findings = append(findings, warning(codeMisspeltValue,
			"spec.convergeTowardsWatermark is %.40q, which is ignored; write %q or %q, in lower case", value, convergeHigh, convergeLow))
	}
	for i, metric := range policy.Metrics {
		if metric.Source == decision.Resource {
			findings = append(findings, reviewResource(i, metric, policy.Average)...)
		}
	}
	return findings
}

// A pod with 20 cores is rare, and a percentage under 20 is rarer. A sum over
// all pods reaches that easily, but then the warning is only one line.
const plausiblePercent = 20

func reviewResource(index int, metric decision.Metric, average bool) []Finding {
	var unit, example string
	switch name := corev1.ResourceName(metric.Name); {
	case name != corev1.ResourceCPU && name != corev1.ResourceMemory:
		return []Finding{warning(codeMisspeltValue,
			`spec.metrics[%d].resource.name is %.40q; metrics.k8s.io reports "cpu" and "memory"`, index, name)}
	case metric.High > 100:
		return nil
	case name == corev1.ResourceMemory:
		unit, example = "bytes", "512Mi"
	case metric.High >= plausiblePercent:
		unit, example = "cores", "750m"
	default:
		return nil
	}
	remedy := "write a quantity such as " + example
	if !average {
		remedy += ", with algorithm: average to compare it per pod"
	}
	return []Finding{warning(codePercentAsRawUnits, "spec.metrics[%d] has a high watermark of %v, which means %v %s, not %v%%; %s",
		index, metric.High, metric.High, unit, metric.High, remedy)}
}

// UnknownFields lists spec fields that the API server dropped from a manifest,
// as far as kubectl's last-applied annotation still shows them.
func UnknownFields(annotations map[string]string) []Finding {
	var applied struct {
		Spec any `json:"spec"`
	}
	if json.Unmarshal([]byte(annotations[corev1.LastAppliedConfigAnnotation]), &applied) != nil {
		return nil
	}
	paths := unknownPaths("spec", applied.Spec, reflect.TypeFor[wpav1alpha1.Spec]())
	slices.Sort(paths)
	var findings []Finding
	for _, path := range paths[:min(len(paths), maxUnknownFields)] {
		findings = append(findings, warning(codeUnknownField,
			"%.100q is not a field of a WPA, and was dropped; see `kubectl explain wpa.spec --recursive` for its spelling", path))
	}
	return findings
}

// unknownPaths walks the type instead of decoding strictly, which would parse
// the quantities in an annotation that no schema has checked.
func unknownPaths(path string, value any, shape reflect.Type) (paths []string) {
	if shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	if items, ok := value.([]any); ok && shape.Kind() == reflect.Slice {
		for i, item := range items {
			paths = append(paths, unknownPaths(fmt.Sprintf("%s[%d]", path, i), item, shape.Elem())...)
		}
	}
	if object, ok := value.(map[string]any); ok && shape.Kind() == reflect.Struct {
		fields := reflect.VisibleFields(shape)
		for key, nested := range object {
			known := slices.IndexFunc(fields, func(field reflect.StructField) bool {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				return name == key
			})
			if known < 0 {
				paths = append(paths, path+"."+key)
				continue
			}
			paths = append(paths, unknownPaths(path+"."+key, nested, fields[known].Type)...)
		}
	}
	return paths
}
