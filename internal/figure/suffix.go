package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Suffix is the one that a manifest writes a threshold with, such as m, M or Mi.
// A metric's values are printed with it, so that they compare at a glance.
type Suffix string

var (
	decimalSuffixes = []Suffix{"", "k", "M", "G", "T", "P", "E"}
	binarySuffixes  = []Suffix{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
)

// SuffixOf tells 2k from 2000 and 500m from 0.5 by the scale that parsing left, where
// String would give one form for both. It takes the first quantity that has a suffix.
func SuffixOf(quantities ...*resource.Quantity) Suffix {
	for _, pointer := range quantities {
		if pointer == nil {
			continue
		}
		quantity := *pointer // AsDec writes to its receiver
		switch scale := int(quantity.AsDec().Scale()); {
		case quantity.IsZero() || quantity.Format == resource.DecimalExponent:
		case quantity.Format == resource.BinarySI && scale > 0: // it had a fraction, as 1.5Gi has
			return binarySuffixes[min(int(math.Log2(max(math.Abs(Float(quantity)), 1))/10), len(binarySuffixes)-1)]
		case quantity.Format == resource.BinarySI:
			return Suffix(strings.TrimLeft(quantity.String(), "-0123456789"))
		case scale == 3:
			return "m"
		case scale < 0:
			return decimalSuffixes[min((2-scale)/3, len(decimalSuffixes)-1)]
		}
	}
	return ""
}

// Binary reports whether the suffix is a power of 1024.
func (s Suffix) Binary() bool { return slices.Index(binarySuffixes, s) > 0 }

// Format prints a figure that no manifest gives a suffix for: six digits, or from a million on, four and a suffix.
func Format(x float64) string { return Suffix("").Format(x) }

// Format prints a measured figure, with four digits before a suffix.
func (s Suffix) Format(x float64) string {
	scaled, suffix := s.fit(x)
	if suffix == "" {
		return digits(x, 6)
	}
	return digits(scaled, 4) + string(suffix)
}

// Exact prints a figure that a person wrote, and rounds nothing. It drops a suffix that does not suit the figure, as Mi does not suit 100M.
func (s Suffix) Exact(x float64) string {
	const few, all = 5, 15 // more would show the error of the division
	for _, preferred := range []Suffix{s, ""} {
		if scaled, suffix := preferred.fit(x); digits(scaled, few) == digits(scaled, all) {
			return digits(scaled, all) + string(suffix)
		}
	}
	return digits(x, all)
}

// fit keeps the suffix while that leaves a number from 1 to 9999, and otherwise moves to the nearest that does.
func (s Suffix) fit(x float64) (float64, Suffix) {
	size, base, ladder := math.Abs(x), 1000.0, decimalSuffixes
	if s.Binary() {
		base, ladder = 1024, binarySuffixes
	}
	step, most := slices.Index(ladder, s), 1e4
	switch {
	case s == "m" && size < 10 && x != math.Trunc(x):
		return 1000 * x, s
	case !(size < 1e21) || (step <= 0 && size < 1e6):
		return x, ""
	case step <= 0:
		step, most = 0, base
	}
	for step > 0 && size < math.Pow(base, float64(step)) {
		step--
	}
	for step < len(ladder)-1 && size >= most*math.Pow(base, float64(step)) {
		step++
	}
	return x / math.Pow(base, float64(step)), ladder[step]
}

// digits uses an exponent only beyond the range of a quantity's suffixes.
func digits(x float64, significant int) string {
	text := strconv.FormatFloat(x, 'g', significant, 64)
	if size := math.Abs(x); size < 1e-9 || size >= 1e21 || !strings.Contains(text, "e") {
		return text
	}
	rounded, _ := strconv.ParseFloat(text, 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
