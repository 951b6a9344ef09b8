// Package figure reads and writes numbers alike for the server and the plugin.
package figure

import (
	"math"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// A CRD's pattern admits "1e-999999999", which takes minutes to parse, and
// "1e1.5", which does not parse at all.
const maxQuantityLength = 64

var hugeExponent = regexp.MustCompile(`[eE][+-]?0*[1-9][0-9]{2,}`)

// ParseQuantity refuses text that would be slow to parse, as well as text that is no quantity.
func ParseQuantity(text string) (quantity resource.Quantity, valid bool) {
	if len(text) > maxQuantityLength || hugeExponent.MatchString(text) {
		return quantity, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

// Float returns the float64 nearest to a quantity. AsApproximateFloat64 does
// not: it multiplies, and makes 700m a little more than 0.7.
func Float(quantity resource.Quantity) float64 {
	value, _ := strconv.ParseFloat(quantity.AsDec().String(), 64) // out of range is infinity
	return value
}

// Shortest returns a finite value as the shortest decimal, rounded away from zero at
// nine places. Going through thousandths would lose small values, and overflow on large ones.
func Shortest(value float64) (resource.Quantity, error) {
	return resource.ParseQuantity(strconv.FormatFloat(value, 'g', -1, 64))
}

// Rounded returns a finite value with a suffix such as m or k. format and
// precision are those of strconv.FormatFloat.
func Rounded(value float64, format byte, precision int) resource.Quantity {
	if math.Abs(value) >= 1e18 { // no suffix is left, and a Quantity would print the wrong number
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, format, precision, 64), 64)
		return resource.MustParse(strconv.FormatFloat(value, 'e', -1, 64))
	}
	parsed := resource.MustParse(strconv.FormatFloat(value, format, precision, 64))
	return *resource.NewDecimalQuantity(*parsed.AsDec(), resource.DecimalSI)
}
