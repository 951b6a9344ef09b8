package forecast_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
)

func TestLearnsForADayOfValues(t *testing.T) {
	all := outlooks(usual, daily.times(math.NaN(), 100, 400).over(2))
	if last := all[day+298]; last.State != forecast.Learning || last.Needed-last.Learned != time.Minute {
		t.Errorf("a minute short, got %+v", last)
	}
	if first := all[day+299]; first.State != forecast.Ready || !first.Through.Equal(monday.Add((day+299)*time.Minute)) {
		t.Errorf("after a day, got %+v", first)
	}
}

func TestOneFlashCrowdLeavesItReady(t *testing.T) {
	// For six hours over midnight, demand is wild enough to overload on both days.
	demand := shape(func(minute int, random *rand.Rand) float64 {
		if since := minute - (3*day - 180); since >= 0 && since < 360 {
			return 3000 * math.Pow(1.5, float64(since%12+since/30))
		}
		return daily(minute, random)
	}).over(7)
	all := outlooks(usual, demand)
	if got := all[3*day+180].Overloaded; got < 0.0125 {
		t.Fatalf("the crowd overloaded only %v", got)
	}
	if i := slices.IndexFunc(all[day:], func(o forecast.Outlook) bool { return o.State != forecast.Ready }); i >= 0 {
		t.Errorf("got %+v", all[day+i])
	}
}

func TestGivesUpWhileItKeepsMissingAndComesBack(t *testing.T) {
	// From the third day to the fifth, bursts end before a replica can start, each four times the last.
	goal := usual
	goal.Startup = 45 * time.Minute
	demand := shape(func(minute int, _ *rand.Rand) float64 {
		if since := minute - 2*day - 60; since >= 0 && minute < 5*day && since%490 < 45 {
			return 200 * math.Pow(4, float64(since/490))
		}
		return 50
	}).over(9)
	var states []forecast.State
	var since []int
	all := outlooks(goal, demand)
	for minute, outlook := range all {
		if len(states) == 0 || outlook.State != states[len(states)-1] {
			states, since = append(states, outlook.State), append(since, minute/day)
		}
	}
	if want := []forecast.State{forecast.Learning, forecast.Ready, forecast.MissingBudget, forecast.Ready}; !slices.Equal(states, want) || since[2] != 4 || since[3] > 6 {
		t.Errorf("went through %v on days %v, want %v, giving up on day 4 and back by day 6", states, since, want)
	}

	// Between bursts, the watermarks ask for one replica.
	for minute, decided := range replay.Run(predictive(goal), demand, rulesFor(goal, 0))[1:] {
		if decided.Forecast != (all[minute].State == forecast.Ready) {
			t.Fatalf("after %+v, the decision is %+v", all[minute], decided)
		}
		if all[minute].State == forecast.MissingBudget && minute > 5*day+120 && decided.Replicas != 1 {
			t.Fatalf("after %+v, got %d replicas, want the watermarks' 1", all[minute], decided.Replicas)
		}
	}
}

func TestNeverProvidesForFarMoreThanItHasSeen(t *testing.T) {
	demand := shape(func(_ int, random *rand.Rand) float64 {
		if random.IntN(100) == 0 {
			return 900
		}
		return 50
	}).over(3)
	for _, outlook := range outlooks(forecast.Goal{Capacity: 100, Budget: 0.001, Startup: time.Hour}, demand) {
		if outlook.Replicas > 20 {
			t.Fatalf("got %+v, where no minute needed more than 9", outlook)
		}
	}
}

func TestUnitsAndRepetitionChangeNothing(t *testing.T) {
	want := outlooks(usual, daily.over(2))
	for _, factor := range []float64{1, 0x1p-500, 0x1p500} { // powers of two round alike
		goal := usual
		goal.Capacity *= factor
		for minute, got := range outlooks(goal, daily.times(factor, 0, math.MaxInt).over(2)) {
			if got.Demand, got.Level = got.Demand/factor, got.Level/factor; got != want[minute] {
				t.Fatalf("times %g: got %+v, want %+v", factor, got, want[minute])
			}
		}
	}
}

func TestOneWildValueIsSoonForgotten(t *testing.T) {
	const at = 2*day + 600
	plain, wild := outlooks(usual, daily.over(4)), outlooks(usual, daily.times(3000, at, at+1).over(4))
	if wild[at].Replicas < 50_000 {
		t.Errorf("the value itself is met with %d replicas", wild[at].Replicas)
	}
	for minute := at + 120; minute < len(wild); minute++ {
		if wild[minute].Replicas > plain[minute].Replicas*3/2 {
			t.Fatalf("%d minutes later it holds %d replicas, against %d", minute-at, wild[minute].Replicas, plain[minute].Replicas)
		}
	}
}

func TestIgnoresWhatCannotBeTheNextDemand(t *testing.T) {
	model := forecast.New(usual, time.Minute)
	model.Observe(monday, 1000)
	want := model.Outlook()
	for _, value := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, 150_001 * usual.Capacity} {
		model.Observe(monday.Add(time.Minute), value)
	}
	for _, offset := range []time.Duration{-time.Hour, 0, 59 * time.Second} {
		model.Observe(monday.Add(offset), 5000)
	}
	if got := model.Outlook(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALongerLagCallsForMoreHeadroom(t *testing.T) {
	replicaMinutes := func(lag time.Duration) (sum int32) {
		model, random, demand := forecast.New(usual, time.Minute), rand.New(rand.NewPCG(1, 2)), 0.0
		for minute := range 4 * day {
			if minute == day {
				model.SetLag(lag)
			}
			demand = 0.99*demand + 50*random.NormFloat64()
			model.Observe(monday.Add(time.Duration(minute)*time.Minute), 3000+demand)
			sum += model.Outlook().Replicas
		}
		return sum
	}
	if prompt, late := replicaMinutes(time.Minute), replicaMinutes(20*time.Minute); late < prompt+3*day {
		t.Errorf("20 minutes of lag take %d replica-minutes, and one takes %d", late, prompt)
	}
}

func TestAnyInputLeavesASoundOutlook(t *testing.T) {
	loads := []float64{0, -1e9, math.SmallestNonzeroFloat64, 1e-9, 1, 7.5, 149_999, 1e30, math.NaN()}
	waits := []time.Duration{-time.Hour, 0, 90 * time.Second, time.Hour, math.MaxInt64}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		goal := forecast.Goal{Capacity: []float64{1e-300, 1, 1e305}[seed%3], Budget: []float64{0.001, 0.25}[seed%2], Startup: waits[seed%5]}
		model, now, load := forecast.New(goal, time.Minute), time.Unix(-600, 0), 1.0
		for range 2 * day {
			if now = now.Add(time.Minute); random.IntN(1+int(seed)*10) == 0 {
				load = loads[random.IntN(len(loads))]
			}
			if random.IntN(300) == 0 {
				model.SetLag(waits[random.IntN(len(waits))])
				now = now.Add(time.Minute << random.IntN(20))
			}
			model.Observe(now, load*goal.Capacity)
			got := model.Outlook()
			if got.Through.Equal(now) && (float64(got.Replicas) < max(load, 1) || got.Replicas > 150_000 || !(got.Demand >= 0)) {
				t.Fatalf("seed %d: a load of %v gave %+v", seed, load, got)
			}
		}
		if _, err := json.Marshal(model.Outlook()); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
