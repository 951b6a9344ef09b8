package decision

import (
	"math"
	"math/big"
	"strconv"
)

// People write decimals, and values often sit exactly on a boundary: in
// float64, 3 × 0.1 / 0.3 is a little over 1 and would round up to 2 replicas.
// So floats decide only when the answer is clear of a boundary by this much,
// relatively; the rest is redone in rational numbers.
const floatMargin = 1e-9

// quotient is value × times / (per × divisor).
type quotient struct {
	value   float64
	times   int32
	per     int32 // positive
	divisor float64
}

// floor and ceil saturate at 0 and math.MaxInt32.
func (q quotient) floor() int32 {
	whole, _ := q.split()
	return whole
}

func (q quotient) ceil() int32 {
	whole, remainder := q.split()
	if remainder && whole < math.MaxInt32 {
		whole++
	}
	return whole
}

func (q quotient) split() (whole int32, remainder bool) {
	rough := q.value / q.divisor * float64(q.times) / float64(q.per)
	switch {
	case !(rough > 0): // NaN too, from 0/0
		return 0, false
	case rough >= math.MaxInt32:
		return math.MaxInt32, false
	case math.Abs(rough-math.Round(rough)) > floatMargin*rough:
		return int32(rough), true
	case isSmallWhole(q.value) && isSmallWhole(q.divisor): // as in 50% of 10 replicas, which is common
		above, below := int64(q.value)*int64(q.times), int64(q.divisor)*int64(q.per)
		return int32(min(above/below, math.MaxInt32)), above%below != 0
	}
	exact := big.NewRat(int64(q.times), int64(q.per))
	exact.Mul(exact, decimal(q.value)).Quo(exact, decimal(q.divisor))
	floor := new(big.Int).Quo(exact.Num(), exact.Denom()).Int64()
	return int32(min(floor, math.MaxInt32)), !exact.IsInt()
}

func isSmallWhole(x float64) bool { return x == math.Trunc(x) && math.Abs(x) <= math.MaxInt32 }

// compareUsage compares value / per with watermark × (1 + slack).
func compareUsage(value float64, per int32, watermark, slack float64) int {
	gap := value/float64(per) - watermark*(1+slack)
	if math.Abs(gap) > floatMargin*math.Abs(watermark) {
		return int(math.Copysign(1, gap))
	}
	edge := big.NewRat(1, 1)
	edge.Add(edge, decimal(slack)).Mul(edge, decimal(watermark)).Mul(edge, big.NewRat(int64(per), 1))
	return decimal(value).Cmp(edge)
}

// decimal returns the shortest decimal that reads back as the finite x: the
// number that was written, rather than its binary neighbour.
func decimal(x float64) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'g', -1, 64))
	return exact
}

// add saturates at math.MaxInt32. Neither count is negative.
func add(a, b int32) int32 { return a + min(b, math.MaxInt32-a) }
