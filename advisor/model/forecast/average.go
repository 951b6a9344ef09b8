package forecast

// average is an exponentially weighted mean. Until it has as many values as its
// memory, it is their plain mean, so it needs no starting guess.
type average struct {
	value, count float64
}

func (a *average) add(value, memory float64) {
	a.count = min(a.count+1, memory)
	a.value += (value - a.value) / a.count
}

// cycle averages a value for each minute of a period, over the last few periods.
// Single precision keeps a day in under 6 KiB.
type cycle struct {
	values []float32
	counts []uint8
	memory uint8
}

func newCycle(period int, memory uint8) cycle {
	return cycle{values: make([]float32, period), counts: make([]uint8, period), memory: memory}
}

func (c *cycle) add(minute int64, value float64) {
	i := wrap(minute, len(c.values))
	c.counts[i] = min(c.counts[i]+1, c.memory)
	c.values[i] += (float32(value) - c.values[i]) / float32(c.counts[i])
}

// around returns the weighted mean of the minutes within reach of one, in which nearer
// minutes weigh more. If none of them has had a value, it returns otherwise.
func (c *cycle) around(minute int64, reach int, otherwise float64) float64 {
	var sum, weights float64
	i := wrap(minute-int64(reach), len(c.values))
	for offset := -reach; offset <= reach; offset++ {
		if c.counts[i] > 0 {
			weight := float64(reach + 1 - max(offset, -offset))
			sum, weights = sum+weight*float64(c.values[i]), weights+weight
		}
		if i++; i == len(c.values) {
			i = 0
		}
	}
	if weights == 0 {
		return otherwise
	}
	return sum / weights
}
