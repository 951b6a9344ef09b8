package demofleet

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	manifests "github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

const (
	day = 24 * 60
	// The history begins so many minutes ago, at night, and repeats after a cycle.
	past, cycle = 15 * day, 21 * day
)

// load is in cores. It rises from night to noon, less so on two days of seven, and wanders by a share of itself.
type load struct{ night, noon, noise float64 }

func (l load) simulate(start time.Time, random *rand.Rand) timeseries.Series {
	cores, drift := timeseries.Series{Start: start, Values: make([]float64, cycle)}, 0.0
	for minute := range cores.Values {
		rise := (l.noon - l.night) * (1 - math.Cos(2*math.Pi*float64(minute)/day)) / 2
		if minute/day%7 >= 5 {
			rise *= 0.6
		}
		drift = 0.9*drift + 0.44*l.noise*random.NormFloat64()
		cores.Values[minute] = (l.night + rise) * math.Exp(drift)
	}
	return cores
}

func historyStart(now time.Time) time.Time { return now.Truncate(time.Minute).Add(-past * time.Minute) }

// minuteOf is the index of a time in a history that began at start.
func minuteOf(at, start time.Time) int { return int(at.Sub(start)/time.Minute) % cycle }

// randomOf is seeded by a service's index, so that Record and usage simulate the same load.
func randomOf(index int) *rand.Rand { return rand.New(rand.NewPCG(uint64(index), 0)) }

// Record gives Datadog what its Agent would have reported of the fleet. The history is the same whenever it is now.
func Record(datadog *fakedatadog.Server, namespace string, now time.Time) error {
	start := historyStart(now)
	cluster, within := "kube_cluster_name:"+ClusterName, "kube_namespace:"+namespace
	for i, s := range services {
		random := randomOf(i)
		cores := s.load.simulate(start, random)
		subject, run, err := s.run(cores)
		if err != nil {
			return err
		}
		// Datadog samples at other moments than an autoscaler does, so a replay cannot be exact.
		sampled := func(factor float64) func(int) float64 {
			values := cores.Scaled(factor).Values
			for minute := range values {
				values[minute] *= 1 + 0.01*random.NormFloat64()
			}
			return func(minute int) float64 { return values[minute] }
		}
		series := func(value func(minute int) float64, tags ...string) fakedatadog.Series {
			return fakedatadog.Series{Tags: tags, Value: func(at time.Time) float64 {
				if at.Before(start) {
					return math.NaN()
				}
				return value(minuteOf(at, start))
			}}
		}
		for metric, value := range map[string]func(int) float64{
			"kubernetes.cpu.usage.total":                   sampled(1e9),
			"kubernetes.cpu.requests":                      func(minute int) float64 { return s.cores * float64(run[minute].Replicas) },
			"kubernetes_state.deployment.replicas_desired": func(minute int) float64 { return float64(run[minute].Replicas) },
			"kubernetes_state.deployment.replicas_ready":   func(minute int) float64 { return float64(run[minute].Serving) },
		} {
			datadog.AddSeries(metric, series(value, cluster, within, "kube_deployment:"+s.name, "kube_container_name:app"))
		}
		if subject.HPAName != "" {
			today := subject.Settings()
			for metric, value := range map[string]float64{"min_replicas": float64(today.Min), "max_replicas": float64(today.Max), "spec_target_metric": today.High} {
				datadog.AddSeries("kubernetes_state.hpa."+metric, series(func(int) float64 { return value }, cluster, within, "horizontalpodautoscaler:"+s.name))
			}
		}
		if s.metric != "" {
			datadog.SetSeries(s.metric, series(sampled(s.perCore)))
		}
	}
	return nil
}

// run has the replicas that the service's autoscaler chooses in a closed loop.
func (s service) run(cores timeseries.Series) (subject manifests.Subject, _ []replay.Minute, _ error) {
	if s.autoscaler == "" {
		return subject, slices.Repeat([]replay.Minute{{Replicas: int32(s.replicas), Serving: int32(s.replicas)}}, cycle), nil
	}
	objects, err := controlplane.Decode(s.autoscaler)
	if err != nil {
		return subject, nil, err
	}
	if subject, err = manifests.Autoscaler(objects[0], nil); err != nil {
		return subject, nil, err
	}
	perCore := s.perCore
	if s.metric == "" {
		perCore = 100 / s.cores // a utilization counts in percent of the request
	}
	return subject, replay.Run(subject, cores.Scaled(perCore), replay.Rules{Capacity: perCore * s.cores, Startup: time.Minute}), nil
}
