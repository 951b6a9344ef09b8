package advise

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/measure"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// cpu is the key of the whole pod's CPU.
const cpu = string(corev1.ResourceCPU)

// MostRequests is the most requests' worth that a replica is believed to carry. A capacity above it is in another unit.
const MostRequests = 10

// ErrNoReplicas keeps a per-replica metric from being turned into demand.
var ErrNoReplicas = errors.New("there are no replica counts of the same minutes to multiply it by")

// Model is a service as a replay takes it. Its series start and end with the demand.
type Model struct {
	// Subject has been fed the Totals.
	Subject load.Subject
	// Totals has each metric's sum over all replicas, by load.Metric.Key.
	Totals map[string]timeseries.Series
	Demand timeseries.Series
	// Rules have no warm-up.
	Rules                     replay.Rules
	CapacityFrom, StartupFrom measure.Source
	// LimitedBy is the container whose CPU limit sets the capacity, if one does.
	LimitedBy string
	// OwnMemory is true where the demand is memory that may stay in each pod, however many there are.
	OwnMemory bool
	// Ran is what really ran, or nil if that is unknown.
	Ran []replay.Minute
}

// Model measures what the options do not state.
func (s *Service) Model(o Options) (*Model, error) {
	replicas, ready := s.replicas()
	m := &Model{Subject: s.Subject, Totals: map[string]timeseries.Series{}}
	for key, past := range s.History.Metrics {
		if past.Known() > 0 {
			m.Totals[key] = past.Series
		}
	}
	for i, metric := range s.Subject.Metrics {
		total, err := s.totalOf(i, ready, o)
		if err != nil {
			return nil, err
		}
		m.Totals[metric.Key()] = total
	}
	lead := s.lead(m.Totals)
	m.Demand = m.Totals[lead.Key()].Trimmed()
	for key, total := range m.Totals {
		m.Totals[key] = m.within(total)
	}
	if err := m.Subject.Feed(m.Totals, lead.Key(), s.Pod); err != nil {
		return nil, err
	}
	if replicas = m.within(replicas); replicas.Known() > 0 {
		m.Ran = replay.Ran(replicas, m.within(ready))
	}

	evidence := measure.Evidence{Stated: o.Capacity, Demand: m.Demand, Ready: ready}
	unit, _ := lead.Unit(s.Pod) // Feed has checked it
	if request := s.Pod.Amount(lead.Resource, lead.Container); lead.Resource == "" {
		evidence.CPU, evidence.CPURequest = m.Totals[cpu], s.Pod.Amount(corev1.ResourceCPU, "")
	} else if m.Subject.Predicts || m.Subject.Settings().High*unit <= request*(1+1e-9) {
		// A target above the request says that pods carry more, unless it is only a forecast's safety net.
		evidence.Request = request
	}
	if evidence.Request > 0 && o.Capacity > MostRequests*evidence.Request {
		request, _ := s.Pod.Request(lead.Resource, lead.Container)
		return nil, fmt.Errorf("--capacity is %s and a pod requests %s of %s, so that figure is for another metric; state it for one service at a time, in cores or bytes",
			figure.Format(o.Capacity), &request, lead.Resource)
	}
	capacity, startup := measure.CapacityOf(evidence), measure.StartupOf(o.Startup, s.Starts)
	if capacity.PerReplica == 0 {
		return nil, errors.New("there is too little history of its replicas to tell what one can carry; state that with --capacity")
	}
	m.CapacityFrom, m.StartupFrom = capacity.From, startup.From
	m.Rules = replay.Rules{Capacity: capacity.PerReplica, Startup: startup.Time, Lag: max(s.History.Metrics[lead.Key()].Lag, time.Minute), Settling: s.History.Settling}
	m.OwnMemory = lead.Resource == corev1.ResourceMemory && !measure.Spreads(m.Demand, m.within(ready))
	if s.StartsInOrder {
		m.Rules.AtOnce = int32(max(m.Rules.Rounded().Startup, time.Minute) / max(startup.Time, time.Second))
	}
	switch {
	case o.Capacity > 0:
	case lead.Resource == corev1.ResourceMemory:
		m.countCPU(s.Pod.Amount(corev1.ResourceCPU, ""))
	default:
		m.fitContainers(s.Pod, ready)
	}
	return m, nil
}

// fitContainers lowers the capacity to the load at which some container reaches its CPU limit, or the pod its
// request, though the metric would allow more. What replicas have really carried stays within it.
func (m *Model) fitContainers(pod load.Pod, ready timeseries.Series) {
	limits := pod.Limits()
	if m.Subject.Lead().Container != "" {
		limits = append(limits, load.Limit{Metric: load.Metric{Name: cpu}, Cores: pod.Amount(corev1.ResourceCPU, "")})
	}
	for _, limit := range limits {
		const noise = 0.02
		fit := measure.CapacityOf(measure.Evidence{Demand: m.Demand, Ready: ready, CPU: m.Totals[limit.Key()], CPURequest: limit.Cores})
		if most := max(fit.PerReplica, measure.Busiest(m.Demand, ready)); fit.From == measure.CPUFit && most < (1-noise)*m.Rules.Capacity {
			m.Rules.Capacity, m.CapacityFrom, m.LimitedBy = most, fit.From, limit.Container
		}
	}
}

func (m *Model) within(series timeseries.Series) timeseries.Series {
	return series.Between(m.Demand.Start, m.Demand.End())
}

// replicas fall back on each other, and then on the sum of the pods' requests.
func (s *Service) replicas() (replicas, ready timeseries.Series) {
	replicas, ready = s.History.Replicas, s.History.Ready
	if replicas.Known() == 0 {
		replicas = ready
	}
	if request := s.Pod.Amount(corev1.ResourceCPU, ""); replicas.Known() == 0 && request > 0 {
		replicas = s.History.CPURequests.Scaled(1 / request)
	}
	if ready.Known() == 0 {
		ready = replicas
	}
	return replicas, ready
}

func (s *Service) totalOf(index int, ready timeseries.Series, o Options) (timeseries.Series, error) {
	metric := s.Subject.Metrics[index]
	past := s.History.Metrics[metric.Key()]
	switch negative := slices.IndexFunc(past.Values, func(value float64) bool { return value < 0 }); {
	case past.Err != nil:
		return past.Series, fmt.Errorf("there is no history of %.200q: %w", metric.Key(), past.Err)
	case past.Known() == 0:
		return past.Series, fmt.Errorf("no value of %.200q is in Datadog for this span; check the name and tags in %.300q, or choose another span", metric.Key(), past.Query)
	case negative >= 0:
		return past.Series, fmt.Errorf("%.300q is negative at %s, which demand cannot be; clamp it with clamp_min", past.Query, past.Time(negative).Format(time.RFC3339))
	case slices.ContainsFunc(past.Values, func(value float64) bool { return value > hpa.MaxValue }):
		return past.Series, fmt.Errorf("%.300q goes over %.0e, the most that an autoscaler can read; divide it", past.Query, hpa.MaxValue)
	case !metric.External || !s.Subject.PerReplica(index) || o.Totals:
		return past.Series, nil
	}
	total := past.Times(ready)
	if total.Known() == 0 {
		return total, fmt.Errorf("%.200q is per replica, and %w", metric.Key(), ErrNoReplicas)
	}
	return total, nil
}

// lead is the metric that asks for the most replicas over the history. Memory is
// that only if it is alone, as it says little of the load.
func (s *Service) lead(totals map[string]timeseries.Series) load.Metric {
	if s.Subject.Predicts {
		return s.Subject.Forecast()
	}
	lead, most := s.Subject.Metrics[0], -1.0
	for _, metric := range s.Subject.Metrics {
		candidate := s.Subject
		if metric.Resource == corev1.ResourceMemory || candidate.Feed(totals, metric.Key(), s.Pod) != nil {
			continue
		}
		unit, _ := metric.Unit(s.Pod) // Feed has checked it
		total, sum := totals[metric.Key()], 0.0
		for minute := range total.Values {
			value, _ := total.At(minute)
			sum += value
		}
		if asked := sum / unit / candidate.Settings().High; asked > most {
			lead, most = metric, asked
		}
	}
	return lead
}

// countCPU raises a demand for memory to the replicas that CPU needs, or fewer pods would seem to be enough when they are not.
func (m *Model) countCPU(request float64) {
	m.Demand.Values = slices.Clone(m.Demand.Values)
	for minute, value := range m.Demand.Values {
		if cores, known := m.Totals[cpu].At(minute); known && request > 0 {
			m.Demand.Values[minute] = max(value, cores/request*m.Rules.Capacity)
		}
	}
}
