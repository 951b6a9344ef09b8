package convert

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// maxTolerance leaves a lower edge above zero.
const maxTolerance = 0.9

// tolerance is the HPA's scale-up tolerance, so that both scale up on the same values.
func (c *converter) tolerance() float64 { return min(c.policy.Up.Tolerance, maxTolerance) }

func (c *converter) convertTolerance() {
	c.spec.Tolerance = decimal(c.tolerance(), 6)
	if c.policy.Up.Tolerance > maxTolerance {
		c.note("tolerance is %v, not %v, so the WPA scales up sooner; raise highWatermark if that is too soon", maxTolerance, c.policy.Up.Tolerance)
	}
	// A wide downward tolerance asks to keep spare replicas, which converging would shed.
	if c.policy.Down.Tolerance <= hpa.DefaultTolerance {
		c.spec.ConvergeTowardsWatermark = "highwatermark"
	}
}

// lowShare is the low watermark over the target. Going down, a WPA rounds down
// where an HPA rounds up, so with a band of the target alone a load of 2.9
// targets would go to 2 replicas. At n/(n+1), a scale down to n or more never
// ends under the HPA's count.
func (c *converter) lowShare() float64 {
	fewest := float64(*c.spec.MinReplicas)
	return max(min(fewest/(fewest+1), (1-c.policy.Down.Tolerance)/(1-c.tolerance())), 0)
}

func (c *converter) band(metric hpa.Metric, target float64) wpav1alpha1.Watermarks {
	return wpav1alpha1.Watermarks{HighWatermark: quantity(metric, target, exact), LowWatermark: quantity(metric, target*c.lowShare(), roundedDown)}
}

func (c *converter) noteBand() {
	band := fmt.Sprintf("highWatermark is the HPA's target, and lowWatermark %v%% of it", math.Floor(100*c.lowShare()))
	if c.spec.ConvergeTowardsWatermark == "" {
		c.note("%s; for the wide downward tolerance, a scale down stops at lowWatermark, and keeps more replicas than the HPA's; "+
			"set convergeTowardsWatermark: highwatermark to shed them", band)
		return
	}
	c.note("%s, or a scale down could end under the HPA's count; between them the WPA sheds one replica in each scale-down window, "+
		"with no delay, and a higher minReplicas allows a higher lowWatermark", band)
}

type precision bool

const exact, roundedDown precision = true, false

// quantity writes memory in whole mebibytes, where that loses under 2%.
func quantity(metric hpa.Metric, value float64, wanted precision) *resource.Quantity {
	const mebibyte = 1 << 20
	if metric.PerPod() && metric.Name == string(corev1.ResourceMemory) && value >= 64*mebibyte && value < 1<<60 &&
		(wanted == roundedDown || math.Mod(value, 1e6) != 0) {
		return resource.NewQuantity(int64(value/mebibyte)*mebibyte, resource.BinarySI)
	}
	if wanted == exact || value == 0 {
		return decimal(value, 15)
	}
	unit := math.Pow10(int(math.Floor(math.Log10(value))) - 2)
	if value >= 0.02 { // 87m reads better than 87500u
		unit = max(unit, 0.001)
	}
	return decimal(math.Floor(value/unit+1e-9)*unit, 3) // or 75% of 0.3 would be 0.224
}

// decimal keeps that many significant digits.
func decimal(value float64, digits int) *resource.Quantity {
	return new(figure.Rounded(value, 'g', digits))
}
