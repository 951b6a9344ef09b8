package install

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// stored is what a user sees of the state that a server has written to the cluster.
type stored struct {
	Value, Freeze string
	// Certificates is a digest, so that no key is printed.
	Certificates string
	// LastScale and Active, a condition with its time, are in the WPA's status.
	LastScale, Active string
	// ScaleDownHeldBy shows that the server has read the freeze.
	ScaleDownHeldBy string
	Schedules       []string
	Forecast        int32
	History         []string
}

// Datadog is down during the upgrade, so that a value or a forecast can come only from what was stored.
func TestUpgradeKeepsWhatTheFirstReleaseStored(t *testing.T) {
	w := newWorld(t, 4)
	w.prepareForFirstRelease()
	w.datadog.Set("jobs.load", 300)
	w.run("helm install tidemark "+firstRelease+" -n tidemark --wait --set 'extraArgs={--refresh-period=2s}'",
		"kubectl create namespace shop", "kubectl -n shop create deployment jobs --image=jobs")
	expectIntact := w.createShop("stored")
	w.run("first-release/kubectl-wpa freeze --for 2h --reason 'a sale'")
	w.awaitStored("a scale, a forecast and the freeze", func(s stored) bool {
		return len(s.History) == 1 && s.LastScale != "" && s.Forecast > 0 && s.ScaleDownHeldBy != ""
	})
	w.expectHistoryEntries(".v1.json.gz")
	restore := w.datadog.Fail(fakedatadog.Outage())
	before := w.awaitStored("the outage", func(s stored) bool { return strings.HasPrefix(s.Active, "False") })

	w.replacePods(upgrade)
	w.awaitStored(fmt.Sprintf("%+v", before), func(s stored) bool { return reflect.DeepEqual(s, before) })
	expectIntact()

	// The next scale converts the history, which a new leader then reads.
	restore()
	w.datadog.Set("jobs.load", 600)
	w.run("kubectl wpa freeze --lift")
	w.expectHistoryEntries(".v2.gz")
	w.replacePods("kubectl -n tidemark rollout restart deployment/tidemark")
	w.awaitStored("newer scales, and then "+before.History[0], func(s stored) bool { return slices.Index(s.History, before.History[0]) > 0 })
}

// replacePods runs a command, and waits until none of Tidemark's earlier pods can answer from memory.
func (w *world) replacePods(command string) {
	w.t.Helper()
	earlier := strings.Fields(w.run("kubectl -n tidemark get pods -o name"))
	w.run(command, "kubectl -n tidemark wait --for=delete --timeout=90s "+strings.Join(earlier, " "))
}

func (w *world) awaitStored(wanted string, holds func(stored) bool) (s stored) {
	w.t.Helper()
	eventually(w.t, func() (err error) {
		if s, err = w.readStored(); err == nil && !holds(s) {
			err = fmt.Errorf("found %+v\nwant %s", s, wanted)
		}
		return err
	})
	return s
}

// expectHistoryEntries waits until a history is stored in the format that this suffix names.
func (w *world) expectHistoryEntries(suffix string) {
	w.t.Helper()
	uid := w.run("kubectl -n shop get wpa jobs -o jsonpath={.metadata.uid}")
	eventually(w.t, func() error {
		entries, err := w.Kubectl(w.t.Context(), "get", "configmaps", "-n", "tidemark", "-o", "go-template={{range .items}}{{range $name, $_ := .binaryData}}{{$name}} {{end}}{{end}}")
		if err == nil && !strings.Contains(entries, uid+suffix) {
			err = fmt.Errorf("the entries are %s, with no %s", entries, uid+suffix)
		}
		return err
	})
}

func (w *world) readStored() (stored, error) {
	var s stored
	var recommendation string
	for into, arguments := range map[*string]string{
		&recommendation: "-n shop recommendation jobs -o json",
		&s.Certificates: "-n tidemark secret tidemark-certificates -o jsonpath={.data}",
		&s.Freeze:       "-n tidemark configmap tidemark-freeze --ignore-not-found -o jsonpath={.data}",
		&s.LastScale:    "-n shop wpa jobs -o jsonpath={.status.lastScaleTime}",
		&s.Active:       `-n shop wpa jobs -o jsonpath={.status.conditions[?(@.type=="ScalingActive")]['status','lastTransitionTime']}`,
	} {
		var err error
		if *into, err = w.Kubectl(w.t.Context(), append([]string{"get"}, strings.Fields(arguments)...)...); err != nil {
			return stored{}, err
		}
	}
	s.Certificates = fmt.Sprintf("%x", sha256.Sum256([]byte(s.Certificates)))
	var r recommendationv1alpha1.Recommendation
	if err := json.Unmarshal([]byte(recommendation), &r); err != nil {
		return stored{}, err
	}
	if len(r.Metrics) == 0 || r.Metrics[0].Value == nil || r.Constraints == nil || r.Forecast == nil || r.Forecast.Replicas == nil {
		return stored{}, fmt.Errorf("the Recommendation lacks a value, constraints or a forecast:\n%s", recommendation)
	}
	s.Value, s.Forecast = r.Metrics[0].Value.String(), *r.Forecast.Replicas
	s.ScaleDownHeldBy, s.Schedules = r.Constraints.ScaleDown.HeldBy, r.Constraints.Schedules
	for _, scale := range r.History {
		told := fmt.Sprintf("%s: from %d to %d with %d ready", scale.Time.UTC(), scale.From, scale.To, scale.Ready)
		for _, metric := range scale.Metrics {
			told += fmt.Sprintf(", %s at %s", metric.Name, metric.Value)
		}
		for _, step := range scale.Steps {
			told += ", " + step.Reason + ": " + step.Message
		}
		s.History = append(s.History, told)
	}
	return s, nil
}
