package scenario

import "time"

// ParseSpan reads a duration that may also count days, as in 1d12h.
func ParseSpan(text string) (time.Duration, error) {
	var parsed span
	err := parsed.Set(text)
	return parsed.Duration, err
}
