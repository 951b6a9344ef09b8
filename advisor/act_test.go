package advisor

import (
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tidemark-autoscaler/tidemark/advisor/internal/input/recommender"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

const storedAtTwo = "observedGeneration: 1, currentReplicas: 2, desiredReplicas: 2"

var conflict = apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("it has changed"))

func TestScaleWaitsOnlyForAFirstStatus(t *testing.T) {
	r := newRig(t, "", "")
	r.step(300, "status, scale 3")
	r.flush()
	r.clock.Step(time.Minute)
	r.step(400, "scale 4")
}

func TestLaggingWatchCannotUndoAScale(t *testing.T) {
	r := newRig(t, "", storedAtTwo)
	r.step(1000, "scale 10")
	r.flush()
	r.clock.Step(time.Minute)
	r.step(500, "") // from the watch's 2 replicas, this would be a scale up to 5
}

func TestConflictIsDecidedAgain(t *testing.T) {
	r := newRig(t, "", storedAtTwo)
	r.scaleErr = conflict
	r.step(300, "scale 3")
	r.scaleErr = nil
	r.watchSees(5, "kubectl")
	r.step(300, "")
	r.step(600, "status, scale 6") // the refused write opened no window
}

func TestUnconfirmedScaleThatHappenedOpensItsWindow(t *testing.T) {
	r := newRig(t, "", storedAtTwo)
	r.scaleErr = errors.New("connection reset")
	r.step(300, "scale 3")
	r.scaleErr = nil
	r.watchSees(3, statusqueue.FieldManager)
	r.step(600, "")
	r.flush()
	r.clock.Step(time.Minute)
	r.step(600, "scale 6")
}

func TestChangeBeforeStartUpOpensAWindowOnlyIfItWasOurs(t *testing.T) {
	for manager, want := range map[string]string{statusqueue.FieldManager: "", "kubectl": "status, scale 6"} {
		r := newRig(t, "", storedAtTwo)
		r.watchSees(3, manager)
		r.step(600, want)
	}
}

func TestZeroIsClaimedBeforeItIsSet(t *testing.T) {
	r := newRig(t, "scaleToZero: {after: 1m}", storedAtTwo)
	r.step(0, "")
	r.clock.Step(time.Minute)
	r.statusErr = errors.New("connection refused")
	r.step(0, "status")
	r.statusErr = nil
	r.step(0, "status, scale 0")

	// Nor does a status that cannot be written keep the target from waking.
	r.statusErr = errors.New("connection refused")
	r.step(1, "status, scale 1")
}

func TestFollowerWritesNothing(t *testing.T) {
	r := newRig(t, "", "")
	r.step(150, "")
	r.deps.Gate.SetLeading(false)
	r.flush()
	if len(r.writes) > 0 {
		t.Errorf("a status queued as leader was written as follower: %v", r.writes)
	}
	r.step(900, "")
	if got, _ := r.Recommendation(web.Namespace, web.Name); got.Replicas.Recommended != 9 {
		t.Errorf("the follower recommends %+v, want 9", got.Replicas)
	}
}

func TestAwaitedValueLeavesStatusAlone(t *testing.T) {
	r := newRig(t, "", storedAtTwo)
	r.reading = provider.Reading{}
	if _, err := r.WPAs.Reconcile(t.Context(), web); err != nil {
		t.Fatal(err)
	}
	if r.flush(); len(r.writes) > 0 {
		t.Errorf("wrote %v", r.writes)
	}
}

func TestRecheckComesWhenAValueExpires(t *testing.T) {
	r := newRig(t, "", storedAtTwo)
	expires := r.clock.Now().Add(time.Minute)
	r.reading = provider.Reading{Sample: &provider.Sample{Value: 150, Expires: expires}}
	if recheck, err := r.WPAs.Reconcile(t.Context(), web); err != nil || recheck.Sub(expires).Abs() > time.Second || recheck.Before(expires) {
		t.Errorf("recheck at %v (%v), want just after %v", recheck, err, expires)
	}
}

func TestZeroThatTheWatchShowsLateIsStillOurs(t *testing.T) {
	const policy = "scaleToZero: {after: 1m}"
	unconfirmed := newRig(t, policy, storedAtTwo)
	unconfirmed.step(0, "")
	unconfirmed.clock.Step(time.Minute)
	unconfirmed.scaleErr = errors.New("connection reset")
	unconfirmed.step(0, "status, scale 0")
	unconfirmed.scaleErr = nil

	inherited := newRig(t, policy, storedAtTwo+`, conditions: [{type: ScaledToZero, status: "True"}]`)
	for _, r := range []*rig{unconfirmed, inherited} {
		r.step(150, "")
		r.watchSees(0, "")
		r.step(150, "status, scale 1")
	}
}

func TestFightOverReplicasIsPaced(t *testing.T) {
	r := newRig(t, "", storedAtTwo)
	for _, want := range []string{"status, scale 50", ""} {
		r.watchSees(2, "operator")
		r.watchSees(60, "operator")
		r.step(5000, want)
	}
	if got, _ := r.Recommendation(web.Namespace, web.Name); !strings.Contains(got.Steps[len(got.Steps)-1].Message, "undid") {
		t.Errorf("steps are %+v", got.Steps)
	}
	r.clock.Step(15 * time.Second)
	r.step(5000, "scale 50")
}

func TestTakeoverIgnoresADelayThatWasSeenBroken(t *testing.T) {
	const spec = "downscaleDelayBelowWatermarkSeconds: 1800, metrics: [{type: External, external: {metricName: load, lowWatermark: 50, highWatermark: 100}}]"
	for firstLoad, want := range map[float64]string{10: "scale 1", 150: ""} {
		r := newRigWith(t, spec, "", storedAtTwo+`, conditions: [{type: BelowLowWatermark, status: "True", lastTransitionTime: "2027-01-01T00:00:00Z"}]`)
		r.deps.Gate.SetLeading(false)
		r.step(firstLoad, "")
		r.clock.Step(time.Second)
		r.step(10, "")
		r.deps.Gate.SetLeading(true)
		r.step(10, want)
	}
}

func TestOldAdviceRemovesNothing(t *testing.T) {
	for age, want := range map[time.Duration]string{time.Minute: "scale 1", time.Hour: ""} {
		r := newRigWith(t, "recommender: {url: u, highWatermark: 1}", "", storedAtTwo)
		r.reply = recommender.Reply{Replicas: 1, Timestamp: r.clock.Now().Add(-age)}
		r.step(0, "")
		r.await(func() bool { return !r.WPAs.Explain(r.wpa()).Decision.Awaiting })
		r.step(0, want)
	}
}

func TestStoppedTargetOfARecommenderGetsItsStatus(t *testing.T) {
	r := newRigWith(t, "recommender: {url: u, highWatermark: 1}", "", storedAtTwo)
	r.watchSees(0, "kubectl")
	r.step(0, "")
	if r.flush(); len(r.writes) != 1 {
		t.Errorf("wrote %v", r.writes)
	}
}
