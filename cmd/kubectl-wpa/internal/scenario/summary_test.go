package scenario

import "testing"

func TestWasteHasNoNegativeZero(t *testing.T) {
	for hours, want := range map[float64]string{-0.01: "0.0 (0%)", -0.5: "-0.5 (-5%)", 2: "2.0 (20%)"} {
		if got := (Score{WasteReplicaHours: hours, IdealReplicaHours: 10}).Waste(); got != want {
			t.Errorf("%v: got %s, want %s", hours, got, want)
		}
	}
}
