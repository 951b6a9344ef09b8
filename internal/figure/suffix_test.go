package figure

import (
	"math"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestAThresholdPrintsAsItWasWritten(t *testing.T) {
	for _, written := range []string{
		"0", "7", "2000", "999999", "1234567", "0.5", "0.00001", "12.25", "-3",
		"500m", "1500m", "2k", "1.5k", "350M", "1500M", "1.2G", "4567k", "512Ki", "256Mi", "1536Mi", "1Gi", "1.5Gi", "-1Gi",
	} {
		quantity := resource.MustParse(written)
		if got := SuffixOf(&quantity).Exact(Float(quantity)); got != written {
			t.Errorf("%s prints as %s", written, got)
		}
	}
}

func TestWatermarksMayDifferInTheirSuffixes(t *testing.T) {
	for want, value := range map[string]float64{"256Mi": 256 << 20, "100M": 1e8, "123456789": 123456789} {
		if got := Suffix("Gi").Exact(value); got != want {
			t.Errorf("%s prints as %s", want, got)
		}
	}
}

func TestAValueTakesItsThresholdsSuffix(t *testing.T) {
	for _, test := range []struct {
		threshold string
		value     float64
		want      string
	}{
		{"350M", 470012165, "470M"},
		{"350M", 1.2e9, "1200M"},
		{"350M", 4.7e10, "47G"},
		{"350M", 812, "812"},
		{"350M", 0, "0"},
		{"3.5e8", 3.5e8, "350M"},
		{"100", 470012165, "470M"},
		{"100", 128.33333, "128.333"},
		{"100", 999999.9, "1000000"},
		{"100", 1e30, "1e+30"},
		{"100", math.Inf(1), "+Inf"},
		{"1Gi", 470012165, "448.2Mi"},
		{"1Gi", 1.25 * (1 << 30), "1.25Gi"},
		{"500m", 1.0 / 3, "333.3m"},
		{"500m", 2, "2"},
		{"500m", 12.5, "12.5"},
		{"0.5", 1.0 / 3, "0.333333"},
		{"2k", 2540, "2.54k"},
	} {
		threshold := resource.MustParse(test.threshold)
		if got := SuffixOf(nil, &threshold).Format(test.value); got != test.want {
			t.Errorf("%v beside %s prints as %s, want %s", test.value, test.threshold, got, test.want)
		}
	}
}
