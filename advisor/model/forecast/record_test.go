package forecast

import "testing"

func TestVerdictAfterEachDay(t *testing.T) {
	// At 1% and a horizon of 4 minutes, a day may overload 14 minutes, and is bad from 33.
	for name, c := range map[string]struct {
		overloaded []int
		failing    string
	}{
		"two whole days":               {[]int{day, day, 0, day, day}, "....."},
		"over budget, but not bad":     {[]int{32, 32, 32, 32}, "...."},
		"three bad days":               {[]int{33, 33, 33, 33}, "..xx"},
		"back only within budget":      {[]int{33, 33, 33, 15, 32, 14}, "..xxx."},
		"three more to fail once more": {[]int{33, 33, 33, 0, 99, 99, 99}, "..x...x"},
	} {
		r, got := record{budget: 0.01}, ""
		for _, overloaded := range c.overloaded {
			for minute := range day {
				r.observe(minute < overloaded, 4)
			}
			got += map[bool]string{false: ".", true: "x"}[r.failing]
		}
		if got != c.failing {
			t.Errorf("%s: got %s, want %s", name, got, c.failing)
		}
	}
}
