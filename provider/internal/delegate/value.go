package delegate

import (
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

// Value is a delegate's answer.
type Value struct {
	// Value is the sum of the items, as an HPA takes it. It is finite.
	Value float64
	// Timestamp is that of the oldest item, and never in the future.
	Timestamp time.Time
}

// UnmarshalJSON does not take a missing value for zero.
func (v *Value) UnmarshalJSON(encoded []byte) error {
	var fields struct {
		Value     *float64
		Timestamp time.Time
	}
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return err
	}
	if fields.Value == nil {
		return errors.New("a delegate's answer has no value")
	}
	*v = Value{*fields.Value, fields.Timestamp}
	return nil
}

// Validate checks an answer that another replica has shared.
func (v Value) Validate(now time.Time) error {
	if math.Abs(v.Value) >= math.MaxInt64 || v.Timestamp.After(now) || !stored.IsTime(v.Timestamp) {
		return errors.New("a delegate's answer has a value or a time out of range")
	}
	return nil
}
