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
	// ours and theirs count recent requests, and halve with each slice.
	ours, theirs float64
}

// add records the requests that others made between two of ours. A slice ends
// once it is length long.
func (o *others) add(now time.Time, requests int, length time.Duration) {
	if o.sliceStart.IsZero() {
		o.sliceStart = now
	}
	o.spent += requests
	o.ours, o.theirs = o.ours+1, o.theirs+float64(requests)
	if elapsed := now.Sub(o.sliceStart); elapsed >= length {
		o.rates = [3]float64{o.rates[1], o.rates[2], max(float64(o.spent), 0) / elapsed.Seconds()}
		o.sliceStart, o.spent = now, 0
		o.ours, o.theirs = o.ours/2, o.theirs/2
	}
}

// rate is in requests a second.
func (o *others) rate() float64 {
	sorted := o.rates
	slices.Sort(sorted[:])
	return sorted[1]
}

// ourPart is the fraction of recent requests that were ours.
func (o *others) ourPart() float64 {
	if o.theirs <= 0 {
		return 1
	}
	return o.ours / (o.ours + o.theirs)
}
