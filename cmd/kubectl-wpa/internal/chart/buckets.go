// Package chart draws demand against the capacity of replayed replicas, for a terminal or a web page.
package chart

import (
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Runs are some replays of one demand.
type Runs struct {
	Demand timeseries.Series
	Rules  replay.Rules
	Runs   [][]replay.Minute
}

func (r Runs) warmup() int { return int(r.Rules.Warmup / time.Minute) }

// bucket is the minutes behind one column of a chart. It keeps extremes, as a
// mean would hide the very peaks that overload.
type bucket struct {
	from, until int
	// known counts the minutes with a value.
	known, overloaded int
	peak, trough      float64 // of demand
	capacity          float64 // the most that was serving
	// The demand and the capacity in the minute with the largest shortfall.
	shortDemand, shortCapacity float64
}

func (r Runs) buckets(run []replay.Minute, from, until, columns int) []bucket {
	rules := r.Rules
	buckets := make([]bucket, min(columns, until-from))
	for i := range buckets {
		b := bucket{from: from + (until-from)*i/len(buckets), until: from + (until-from)*(i+1)/len(buckets)}
		for minute := b.from; minute < b.until; minute++ {
			serving := run[minute].Serving
			capacity := float64(serving) * rules.Capacity
			b.capacity = max(b.capacity, capacity)
			demand, known := r.Demand.At(minute)
			if !known {
				continue
			}
			if b.known++; b.known == 1 {
				b.trough = demand
			}
			b.peak, b.trough = max(b.peak, demand), min(b.trough, demand)
			if minute >= r.warmup() && rules.Need(demand) > serving {
				if b.overloaded++; demand-capacity > b.shortDemand-b.shortCapacity {
					b.shortDemand, b.shortCapacity = demand, capacity
				}
			}
		}
		buckets[i] = b
	}
	return buckets
}

// Chart holds every run's buckets for one stretch, so that they share their scales.
type Chart struct {
	runs        Runs
	from, until int
	rows        [][]bucket
	// top is the highest demand or capacity, and worst the most overloaded minutes in a bucket.
	top   float64
	worst int
}

// Chart divides the minutes from one until another into at most columns.
func (r Runs) Chart(from, until, columns int) Chart {
	c := Chart{runs: r, from: from, until: until, top: r.Rules.Capacity}
	for _, run := range r.Runs {
		row := r.buckets(run, from, until, columns)
		for _, b := range row {
			c.top, c.worst = max(c.top, b.peak, b.capacity), max(c.worst, b.overloaded)
		}
		c.rows = append(c.rows, row)
	}
	return c
}

// WorstStretch centres a stretch of some length on the hour with the most
// overload, of all autoscalers together; failing any, on the highest demand.
func (r Runs) WorstStretch(length int) (from, until int) {
	const hour = 60
	end := len(r.Demand.Values)
	hours := r.Chart(r.warmup(), end, (end-r.warmup()+hour-1)/hour)
	worst, most := hours.rows[0][0], 0
	for i, b := range hours.rows[0] {
		overloaded := 0
		for _, row := range hours.rows {
			overloaded += row[i].overloaded
		}
		if overloaded > most || (overloaded == most && b.peak > worst.peak) {
			worst, most = b, overloaded
		}
	}
	from = max(min((worst.from+worst.until-length)/2, end-length), 0)
	return from, min(from+length, end)
}
