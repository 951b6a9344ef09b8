package explain

import (
	"testing"
	"time"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2027, 3, 28, 9, 0, 0, 0, time.UTC) // the clocks of Paris went forward at 01:00 UTC
	for text, want := range map[string]string{
		"03:10": "03-28 03:10:00", "3:10": "03-28 03:10:00", "23:50:07": "03-27 23:50:07", "09:00 UTC": "03-28 09:00:00",
		"03:10 Europe/Paris": "03-28 01:10:00", "23:00 Europe/Paris": "03-27 22:00:00", "03:10-08:00": "03-27 11:10:00",
		"2027-03-26": "03-26 00:00:00", "2027-03-26 22:02:11 UTC": "03-26 22:02:11", "2027-03-26T03:10:00.5+01:00": "03-26 02:10:00",
		"90m": "03-28 07:30:00", "1d12h ago": "03-26 21:00:00",
		"25:00": "", "310": "", "-1h": "", "03:10 Mars": "", "yesterday": "", " ": "",
	} {
		got, err := parseMoment(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format("01-02 15:04:05") != want {
			t.Errorf("%q is %v (%v), want %q", text, got, err, want)
		}
	}
}
