// Package timeseries holds a metric's history, minute by minute.
package timeseries

import (
	"math"
	"slices"
	"time"
)

// Series has one value for each minute from Start. NaN marks a gap. A value
// that was measured over several minutes stands in each of them.
type Series struct {
	Start  time.Time // a whole minute
	Values []float64
}

// Time returns the start of a minute.
func (s Series) Time(minute int) time.Time { return s.Start.Add(time.Duration(minute) * time.Minute) }

// At returns a minute's value. Minutes outside the series are gaps.
func (s Series) At(minute int) (value float64, known bool) {
	if minute < 0 || minute >= len(s.Values) || math.IsNaN(s.Values[minute]) {
		return 0, false
	}
	return s.Values[minute], true
}

// Known counts the minutes that have a value.
func (s Series) Known() (count int) {
	for _, value := range s.Values {
		if !math.IsNaN(value) {
			count++
		}
	}
	return count
}

// Times multiplies each minute by the same minute of another series. A gap in either is a gap.
func (s Series) Times(other Series) Series {
	product := Series{Start: s.Start, Values: make([]float64, len(s.Values))}
	offset := int(s.Start.Sub(other.Start) / time.Minute)
	for minute, value := range s.Values {
		factor, known := other.At(minute + offset)
		if !known {
			factor = math.NaN()
		}
		product.Values[minute] = value * factor
	}
	return product
}

// Scaled multiplies each minute by a factor.
func (s Series) Scaled(factor float64) Series {
	s.Values = slices.Clone(s.Values)
	for minute := range s.Values {
		s.Values[minute] *= factor
	}
	return s
}

// Between returns the minutes from one time until another, with gaps where the series has none. It may share their values.
func (s Series) Between(from, until time.Time) Series {
	first, minutes := int(from.Sub(s.Start)/time.Minute), max(int(until.Sub(from)/time.Minute), 0)
	if first >= 0 && first+minutes <= len(s.Values) {
		return Series{from, s.Values[first : first+minutes : first+minutes]}
	}
	part := Series{from, slices.Repeat([]float64{math.NaN()}, minutes)}
	part.Overlay(s)
	return part
}

// Overlay replaces the minutes that another series covers, with its gaps too.
func (s Series) Overlay(other Series) {
	if other.Start.Before(s.End()) && s.Start.Before(other.End()) {
		offset := int(other.Start.Sub(s.Start) / time.Minute)
		copy(s.Values[max(offset, 0):], other.Values[max(-offset, 0):])
	}
}

// End is the start of the minute after the last.
func (s Series) End() time.Time { return s.Time(len(s.Values)) }

// Trimmed returns the series without the gaps at its ends.
func (s Series) Trimmed() Series {
	for len(s.Values) > 0 && math.IsNaN(s.Values[0]) {
		s.Start, s.Values = s.Time(1), s.Values[1:]
	}
	for len(s.Values) > 0 && math.IsNaN(s.Values[len(s.Values)-1]) {
		s.Values = s.Values[:len(s.Values)-1]
	}
	return s
}
