package forecast

import "math"

const (
	// regressionMemory is in observations: half a week, when every minute is one.
	regressionMemory = week / 2
	// shrinkage is how many observations' worth of belief there is that a weight is 0.
	shrinkage = 10
)

type vector [10]float64

func (v *vector) dot(other *vector) (sum float64) {
	for i := range v {
		sum += v[i] * other[i]
	}
	return sum
}

// regression fits linear weights to any convex loss by online Newton steps. It
// is recursive least squares, with the loss's slope in place of the error.
type regression struct {
	weights vector
	// inverse is the inverse matrix of the features' weighted sum of squares.
	inverse [len(vector{})]vector
	turn    int
}

func newRegression() regression {
	var r regression
	for i := range r.inverse {
		r.inverse[i][i] = 1.0 / shrinkage
	}
	return r
}

// learn moves the result for these features in the direction of pull.
func (r *regression) learn(features *vector, pull float64) {
	r.step(features, pull, 1+1.0/regressionMemory)

	// Forgetting alone would let the inverse grow without bound wherever the
	// features stand still. So each weight in turn gets its lost shrinkage back.
	r.turn = (r.turn + 1) % len(r.weights)
	var unit vector
	unit[r.turn] = math.Sqrt(shrinkage * float64(len(unit)) / regressionMemory)
	r.step(&unit, -unit.dot(&r.weights), 1)
}

func (r *regression) step(features *vector, pull, forget float64) {
	var direction vector
	for i := range direction {
		direction[i] = r.inverse[i].dot(features)
	}
	damping := 1 / (1 + direction.dot(features))
	for i := range direction {
		r.weights[i] += direction[i] * damping * pull
		for j := range direction {
			r.inverse[i][j] = (r.inverse[i][j] - direction[i]*direction[j]*damping) * forget
		}
	}
}
