package findings

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/fields"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// A pod with 20 cores is rare, and a percentage under 20 is rarer. A sum over
// all pods reaches that easily, but then the warning is only one line.
const plausiblePercent = 20

// rawUnits describes a threshold that was written in another unit than its metric's.
type rawUnits struct {
	amount        float64
	unit, example string
}

func (r *rawUnits) String() string {
	text := fmt.Sprintf("%s, which means %[1]s %s", figure.Format(r.amount), r.unit)
	if r.amount >= 1 && r.amount <= 100 {
		text += ", not " + figure.Format(r.amount) + "%"
	}
	return text + "; write a quantity such as " + r.example
}

// resourceUnits returns nil for an amount that is plausible as it stands.
func resourceUnits(resource string, amount float64, perPod bool) *rawUnits {
	switch name := corev1.ResourceName(resource); {
	case name == corev1.ResourceMemory && amount < mebibyte:
		return &rawUnits{amount, "bytes", "512Mi"}
	case name == corev1.ResourceCPU && amount >= plausiblePercent && (perPod || amount <= 100):
		return &rawUnits{amount, "cores", "750m"}
	}
	return nil
}

// externalUnits judges the CPU or memory of pods, with no arithmetic that could change its unit.
func (l *list) externalUnits(field fields.Path, threshold string, amount float64, s Source) {
	if s.Tree == nil || !isPodUsage(unwrapped(s.Tree)) {
		return
	}
	var raw *rawUnits
	switch {
	case hasWord(unwrapped(s.Tree).Name, "memory"):
		raw = resourceUnits(string(corev1.ResourceMemory), amount, true)
	case amount < 1e6: // a millicore
		raw = &rawUnits{amount, "nanocores", "750M, for 0.75 cores"}
	}
	if raw != nil {
		l.add(PercentAsRawUnits.Warningf(field, "has %s of %s", threshold, raw))
	}
}
