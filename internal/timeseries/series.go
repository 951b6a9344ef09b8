// Package timeseries holds a metric's history, minute by minute.
package timeseries

import (
	"math"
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
