package forecast

import (
	"cmp"
	"math"
	"slices"
)

const (
	weekDays = week / day
	// Days are compared over about this long, before now and after it.
	likenessSpan = 2 * hour
	// A rise recurs if no more than this share of the like days lacked it.
	recurringDoubt = 0.3
)

// calendar remembers each minute of the last week, and tells what followed this
// time on the days that are like today. Likeness is measured, so it needs no time zone, and
// no list of weekends or holidays.
type calendar struct {
	// roots is a ring of the minutes up to newest.
	roots  [week + hour]packed
	newest int64
	// For each earlier day, past is its squared distance from today over the last hours.
	// Today's next hours are unknown, so coming measures those against this day of last week.
	past, coming [weekDays]average
}

// packed is a root of 2 or more, to 12 bits, which keeps a week in 20 KiB. It is 0 for a gap.
type packed uint16

const packedOne, packedShift = 0x3f800000, 11

func pack(root float64) packed {
	return packed(min((math.Float32bits(float32(root))-packedOne)>>packedShift, math.MaxUint16))
}

func (p packed) root() float64 {
	return float64(math.Float32frombits(uint32(p)<<packedShift + packedOne))
}

// at returns a minute so many after the newest, on a day so many before today.
func (c *calendar) at(daysAgo, minutes int) packed {
	return c.roots[wrap(c.newest+int64(minutes-daysAgo*day), len(c.roots))]
}

func (c *calendar) add(minute int64, root float64) {
	for gap := max(c.newest+1, minute-int64(len(c.roots))); gap < minute; gap++ {
		c.roots[wrap(gap, len(c.roots))] = 0
	}
	c.newest, c.roots[wrap(minute, len(c.roots))] = minute, pack(root)
	compare := func(distance *average, a, b packed) {
		if a > 0 && b > 0 {
			distance.add((a.root()-b.root())*(a.root()-b.root()), likenessSpan)
		}
	}
	for i := range weekDays {
		compare(&c.past[i], c.at(i+1, 0), c.at(0, 0))
		compare(&c.coming[i], c.at(i+1, likenessSpan), c.at(weekDays, likenessSpan))
	}
}

// precedent is what followed this time on like days. All are in roots.
type precedent struct {
	// rise and peak are means, and above is how far rises lay above theirs.
	rise, peak, above float64
	// recurring is the rise that nearly all of the days had, and median that of half of them.
	// Both are 0 with fewer than three days.
	recurring, median float64
}

type likeDay struct{ weight, rise, peak float64 }

// precedent looks horizon minutes ahead. Without an earlier day, the level stays as it is.
func (c *calendar) precedent(horizon int, level, least float64) (p precedent) {
	var buffer [weekDays]likeDay
	days, total := c.likeDays(buffer[:0], horizon, least)
	if len(days) == 0 {
		return precedent{peak: level}
	}
	slices.SortFunc(days, func(a, b likeDay) int { return cmp.Compare(a.rise, b.rise) })
	lower := 0.0
	for i, d := range days {
		p.rise, p.peak = p.rise+d.rise*d.weight/total, p.peak+d.peak*d.weight/total
		// However like today it is, one day alone makes no pattern.
		if len(days) >= 3 && i < len(days)-1 && lower <= total/2 {
			if p.median = d.rise; lower <= recurringDoubt*total {
				p.recurring = d.rise
			}
		}
		lower += d.weight
	}
	for _, d := range days {
		p.above += max(d.rise-p.rise, 0) * d.weight / total
	}
	return p
}

func (c *calendar) likeDays(days []likeDay, horizon int, least float64) (_ []likeDay, total float64) {
	// Last week's day is at no distance from itself, so it counts as near as the nearest other.
	nearest := slices.MinFunc(c.coming[:weekDays-1], func(a, b average) int { return cmp.Compare(a.value, b.value) }).value
	for i := range weekDays {
		var level average
		var peak packed
		for minutes := range 5 {
			if known := c.at(i+1, -minutes); known > 0 {
				level.add(known.root(), 5)
			}
		}
		for minutes := range horizon {
			peak = max(peak, c.at(i+1, minutes+1))
		}
		if level.count > 0 && peak > 0 {
			distance := c.past[i].value + max(c.coming[i].value, nearest) + least*least
			days = append(days, likeDay{1 / (distance * distance), peak.root() - level.value, peak.root()})
			total += days[len(days)-1].weight
		}
	}
	return days, total
}

const (
	// A load under fallShare of what it was for at least fallHold minutes has fallen
	// suddenly. That is how an outage upstream looks, so for as long again it may return.
	fallShare, fallHold = 0.6, 15
	// A load this many times under that of every earlier day is another regime.
	regimeFactor = 10
)

// hasFallen reports whether the newest load is part of a sudden fall.
func (c *calendar) hasFallen(load float64) bool {
	before, minutes := pack(rootOf(max(load/fallShare, load+finest))), 0
	for ago := range 2 * fallHold {
		if c.at(0, -1-ago) > before {
			minutes++
		}
	}
	return minutes >= fallHold
}

// dwarfs reports whether every earlier day had far more load at this time. No load at all says nothing of units.
func (c *calendar) dwarfs(load float64) bool {
	far, known := pack(rootOf(regimeFactor*load+1)), false
	for i := range weekDays {
		earlier := c.at(i+1, 0)
		if earlier > 0 && earlier < far {
			return false
		}
		known = known || earlier > 0
	}
	return known && load > 0
}
