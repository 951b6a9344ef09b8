package closedloop

import (
	"math"
	"slices"
	"time"
)

func (w *world) scales() []scale {
	w.deployment.mu.Lock()
	defer w.deployment.mu.Unlock()
	return slices.Clone(w.deployment.scales)
}

func (w *world) replicas() int32 {
	replicas, _, _ := w.deployment.counts()
	return replicas
}

func (w *world) peak() int32 {
	peak := w.Replicas
	for _, s := range w.scales() {
		peak = max(peak, s.To)
	}
	return peak
}

func (w *world) wantNoScale() {
	w.t.Helper()
	if len(w.scales()) > 0 {
		w.t.Errorf("want no scale; got %s", w.describeScales())
	}
}

func (w *world) wantNoScaleDownAfter(after time.Duration) {
	w.t.Helper()
	if slices.ContainsFunc(w.scales(), func(s scale) bool { return s.At >= after && s.To < s.From }) {
		w.t.Errorf("want no scale down after %s; got %s", after, w.describeScales())
	}
}

func (w *world) wantReplicas(want int32) {
	w.t.Helper()
	if w.replicas() != want {
		w.t.Errorf("want %d replicas at %s; got %s", want, w.now, w.describeScales())
	}
}

// growsTo requires a count to be reached, and never passed.
func growsTo(want int32) func(*world) {
	return func(w *world) {
		w.t.Helper()
		if w.replicas() != want || w.peak() != want {
			w.t.Errorf("want growth to exactly %d; got %s", want, w.describeScales())
		}
	}
}

// wantFirstScaleIn requires the first scale to come in a period, and to go one way.
func (w *world) wantFirstScaleIn(p period, up bool) {
	w.t.Helper()
	if scales := w.scales(); len(scales) == 0 || !p.holds(scales[0].At) || (scales[0].To > scales[0].From) != up {
		w.t.Errorf("want the first scale (up: %t) between %s and %s; got %s", up, p.From, p.Until, w.describeScales())
	}
}

// wantValueThroughout requires every read to give the whole load, and no failure.
func (w *world) wantValueThroughout(p period) {
	w.t.Helper()
	for _, m := range w.timeline {
		if m.event != "" || !p.holds(m.at) {
			continue
		}
		want := w.Load.at(m.at) * w.Metric.unit()
		if m.sample == nil || m.failure != "" || math.Abs(m.sample.Peak().Value-want) > want/1000 {
			w.t.Errorf("want a value of %v at %s; got %+v %s", want, m.at, m.sample, m.failure)
			return
		}
	}
}
