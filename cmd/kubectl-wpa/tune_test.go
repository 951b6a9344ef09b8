package main

import (
	"maps"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestTune(t *testing.T) {
	term := newTerminalOn(t)
	term.run("tune" + replayWPA + replayMorning + " --budget 5")
	term.run("tune" + replayWPA + replayMorning + " --budget 5% -o patch")
	term.pipe(oneLineWPA("small", "algorithm: average, "), "tune -f -"+replayMorning+" -o patch")
	term.run("tune" + replayHPA + replayMorning)
	term.pipe(oneLineWPA("second", ""), "tune -f -"+replayWPA+replayMorning)
	term.run("tune" + replayWPA + replayMorning + " --warmup 4h")
	term.run("tune" + replayWPA + replayMorning + " --budget 99")
	term.run("tune --help")
}

func TestATunedPatchPassesLint(t *testing.T) {
	wpa, err := os.ReadFile("testdata/replay/wpa.yaml")
	must(t, err)
	var tuned, patch struct {
		APIVersion string         `json:"apiVersion"`
		Kind       string         `json:"kind"`
		Metadata   map[string]any `json:"metadata"`
		Spec       map[string]any `json:"spec"`
	}
	must(t, yaml.Unmarshal(wpa, &tuned))
	must(t, yaml.Unmarshal([]byte(printed(t, "", "tune --budget 5 -o patch"+replayWPA+replayMorning)), &patch))
	maps.Copy(tuned.Spec, patch.Spec)
	patched, err := yaml.Marshal(tuned)
	must(t, err)
	if got, want := printed(t, string(patched), "lint -f -"), printed(t, string(wpa), "lint -f -"); got != want || strings.Contains(got, "BandTooNarrow") {
		t.Errorf("lint says\n%s\nof\n%s", got, patched)
	}
}

func TestTuneOwnsUpToAMissedBudget(t *testing.T) {
	morning, err := os.ReadFile("testdata/replay/morning.csv")
	must(t, err)
	surge := string(morning) + "2027-03-01T12:00:00Z,3900\n2027-03-01T12:05:00Z,3900\n"
	if output := printed(t, surge, "tune --budget 5 --trace -"+replayWPA+replayRules); !strings.Contains(output, "the 5% budget was MISSED") || strings.Contains(output, "kubectl patch") {
		t.Error(output)
	}
}

func TestTunePrintsNoPatchThatProvedRiskier(t *testing.T) {
	morning, err := os.ReadFile("testdata/replay/morning.csv")
	must(t, err)
	newTerminalOn(t).pipe(string(morning)+"2027-03-01T12:00:00Z,3900\n2027-03-01T12:05:00Z,3900\n", "tune --budget 2 -o patch --trace - -f testdata/replay/generous.yaml"+replayRules)
}
