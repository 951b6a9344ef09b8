package quota

import (
	"slices"
	"time"
)

// others estimates how fast the organisation's other clients spend requests.
// It takes the median of three slices of time, so that one burst by someone's
// script is not mistaken for a rate that will last.
type others struct {
	sliceStart time.Time
	spent      int
	rates      [3]float64
}

// add records requests that were not ours. A slice ends once it is length long.
func (o *others) add(now time.Time, requests int, length time.Duration) {
	if o.sliceStart.IsZero() {
		o.sliceStart = now
	}
	o.spent += requests
	if elapsed := now.Sub(o.sliceStart); elapsed >= length {
		o.rates = [3]float64{o.rates[1], o.rates[2], max(float64(o.spent), 0) / elapsed.Seconds()}
		o.sliceStart, o.spent = now, 0
	}
}

// rate is in requests a second.
func (o *others) rate() float64 {
	sorted := o.rates
	slices.Sort(sorted[:])
	return sorted[1]
}
