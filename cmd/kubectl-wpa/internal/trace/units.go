package trace

import (
	"regexp"
	"strconv"
	"strings"
)

const unformat = `in Grafana, switch off "Formatted data" before you download the CSV`

// factors are the suffixes of Grafana's counts, the SI and binary prefixes, and so those of Kubernetes' quantities.
var factors = map[string]float64{
	"m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "G": 1e9, "B": 1e9, "Bil": 1e9, "T": 1e12, "Tri": 1e12, "P": 1e15, "Quadr": 1e15,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
}

var (
	numberAndSuffix = regexp.MustCompile(`^(.*\d)[\s\x{a0}\x{202f}]*([\pL%°][\pL%°/. ]{0,23})$`)
	// A prefix is split only from the units of data, since "min" and "msg/s" begin with no prefix.
	prefixedData = regexp.MustCompile(`^([kKMGTP]i?)((?:B|b|bit|p)(?:/s|ps|s)?)$`)
)

// formatted is a cell such as "1.02K req/s" in its parts.
type formatted struct {
	digits string
	factor float64
	unit   string
}

// splitUnit never converts between units such as ms and s. Grafana picks
// one for each value, and the file does not say which is the metric's own.
func splitUnit(cell string) formatted {
	if cell == "" || startsWithDigit(cell[len(cell)-1:]) {
		return formatted{cell, 1, ""}
	}
	parts := numberAndSuffix.FindStringSubmatch(cell)
	if parts == nil {
		return formatted{cell, 1, ""}
	}
	digits, suffix := parts[1], parts[2]
	prefix, unit, _ := strings.Cut(suffix, " ")
	if data := prefixedData.FindStringSubmatch(suffix); data != nil {
		prefix, unit = data[1], data[2]
	}
	// A lone B is bytes, and one before a unit is billions.
	if factor, known := factors[prefix]; known && suffix != "B" {
		return formatted{digits, factor, unit}
	}
	return formatted{digits, 1, suffix}
}

// scale drops the error of the multiplication, which would make 2.01K less than 2010.
func (f formatted) scale(value float64) float64 {
	if f.factor != 1 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value*f.factor, 'e', 14, 64), 64)
	}
	return value
}
