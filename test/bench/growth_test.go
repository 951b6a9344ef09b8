package bench

import "fmt"

// cost is a figure that must not grow faster than the fleet.
type cost struct {
	what  string
	value float64
}

func (f *fleetRun) showCost(what string, value float64, unit string, want target) {
	f.costs = append(f.costs, cost{what, value})
	show(what, value, unit, want)
}

// showGrowth relies on every run taking its costs in the same order.
func (f *fleetRun) showGrowth(earlier *fleetRun) {
	fmt.Printf("\nGrowth from %d to %d WPAs\n", earlier.size, f.size)
	for i, cost := range f.costs {
		show(cost.what, cost.value/earlier.costs[i].value, "x", atMost(float64(f.size)/float64(earlier.size)))
	}
}
