package trace

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxValue keeps sums and products of values finite.
const maxValue = 1e100

// A number's whole part is plain digits, or groups of three; in India, of two before the last.
var (
	withPoint = regexp.MustCompile(`^[+-]?(?:\d*|[1-9]\d{0,2}(?:[, '’\x{a0}\x{202f}]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?(?:[eE][+-]?\d+)?$`)
	withComma = regexp.MustCompile(`^[+-]?(?:\d*|[1-9]\d{0,2}(?:[. '’\x{a0}\x{202f}]\d{3})+)(?:,\d+)?(?:[eE][+-]?\d+)?$`)
)

func isMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "-", "nan", "null", "nil", "none", "na", "n/a", "#n/a", "undefined", "no data", "–", "—":
		return true
	case "inf", "+inf", "-inf", "infinity", "-infinity", "∞", "-∞": // the query divided by zero
		return true
	}
	return false
}

// looksLikeNumber is true of a number, with or without a unit.
func looksLikeNumber(cell string) bool {
	digits := splitUnit(cell).digits
	_, point := parseNumber(digits, '.')
	_, comma := parseNumber(digits, ',')
	return point || comma
}

func parseNumber(cell string, decimal byte) (float64, bool) {
	pattern := withPoint
	if decimal == ',' {
		pattern = withComma
	}
	plain := strings.Trim(cell, "0123456789")
	if len(cell) > 400 || (plain != "" && plain != string(decimal) && !pattern.MatchString(cell)) {
		return 0, false
	}
	value, err := strconv.ParseFloat(strings.Map(func(r rune) rune {
		switch {
		case r == rune(decimal):
			return '.'
		case strings.ContainsRune("0123456789+-eE", r):
			return r
		}
		return -1
	}, cell), 64)
	return value, err == nil
}

// findDecimal goes by the first number in the column that can be read in only one way.
func (t *Table) findDecimal(column int) (byte, error) {
	if t.options.Decimal != 0 {
		return t.options.Decimal, nil
	}
	var doubtful, fraction *row
	var largestWhole float64
	for i, r := range t.rows {
		cell := splitUnit(r.cell(column)).digits
		if !strings.ContainsAny(cell, ".,") {
			whole, _ := parseNumber(cell, '.')
			largestWhole = max(largestWhole, whole)
			continue
		}
		_, point := parseNumber(cell, '.')
		_, comma := parseNumber(cell, ',')
		switch {
		case point && !comma:
			return '.', nil
		case comma && !point:
			return ',', nil
		case point && t.separator == ',' && !strings.Contains(cell, ","):
			fraction = cmp.Or(fraction, &t.rows[i])
		case point:
			doubtful = cmp.Or(doubtful, &t.rows[i])
		}
	}
	// Where commas separate fields, 1.234 is a fraction. But beside 930 it may be Grafana's thousands in a German browser.
	if doubtful == nil && fraction != nil && slices.ContainsFunc(t.rows, func(r row) bool {
		cell := r.cell(column)
		value, _ := parseNumber(splitUnit(cell).digits, '.')
		return strings.Contains(cell, ".") && splitUnit(cell).factor == 1 && largestWhole > 50*value
	}) {
		doubtful = fraction
	}
	if doubtful == nil {
		return '.', nil
	}
	cell := splitUnit(doubtful.cell(column)).digits
	point, _ := parseNumber(cell, '.')
	comma, _ := parseNumber(cell, ',')
	return 0, doubtful.Errorf("%q may be %v or %v, and no other row tells; pass --decimal point for the first or --decimal comma for the second", cell, point, comma)
}

// readValues returns a value for each row, and NaN for a missing one. All have the same unit.
func (t *Table) readValues(column int, reading *Reading) ([]float64, error) {
	decimal, err := t.findDecimal(column)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(t.rows))
	var withUnit *row // the first row whose value is above 0, which is the same in any unit
	for i, r := range t.rows {
		cell := r.cell(column)
		written := splitUnit(cell)
		value, ok := parseNumber(written.digits, decimal)
		switch value = written.scale(value); {
		case !ok && isMissing(cell):
			value = math.NaN()
		case !ok && looksLikeNumber(cell):
			return nil, r.Errorf("%.40q does not have the decimal mark %q of the other rows; write all numbers one way", cell, decimal)
		case !ok:
			return nil, r.Errorf("%.40q is not a number; write one, or leave the field empty for a gap; %s", cell, unformat)
		case value < 0:
			return nil, r.Errorf("%.40q is negative, which demand cannot be; leave the field empty if it stands for a gap", cell)
		case value > maxValue:
			return nil, r.Errorf("%.40q is over the limit of %g; leave the field empty if it stands for a gap", cell, maxValue)
		case value > 0 && withUnit == nil:
			withUnit, reading.Unit = &t.rows[i], written.unit
		case value > 0 && written.unit != reading.Unit:
			return nil, r.Errorf("%.40q is in another unit than %.40q on %s; write all values in the metric's own unit; %s",
				cell, withUnit.cell(column), withUnit.place(), unformat)
		}
		reading.Abbreviated = reading.Abbreviated || written.factor > 1
		values[i] = math.Abs(value) // not -0
	}
	return values, nil
}
