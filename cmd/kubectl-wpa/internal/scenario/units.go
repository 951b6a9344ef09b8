package scenario

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/fleet"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
)

// chooseUnits decides whether a trace counts in percent of a request, as it does for a Utilization
// target alone, or in cores or bytes, as it must where another metric reads the same resource.
func (f *Flags) chooseUnits(ctx context.Context, s *Scenario) (err error) {
	var metrics []load.Metric
	for _, subject := range s.Subjects {
		metrics = append(metrics, subject.Metrics...)
	}
	at := slices.IndexFunc(s.Subjects, func(subject load.Subject) bool {
		return slices.ContainsFunc(subject.Metrics, func(m load.Metric) bool { return m.Utilization })
	})
	if at < 0 {
		return nil
	}
	subject := s.Subjects[at]
	relative := subject.Metrics[slices.IndexFunc(subject.Metrics, func(m load.Metric) bool { return m.Utilization })]
	mixed := slices.ContainsFunc(metrics, func(m load.Metric) bool { return m.Resource == relative.Resource && !m.Utilization })
	// A ScalingPolicy states its capacity in cores.
	mixed = mixed || slices.ContainsFunc(s.Subjects, func(subject load.Subject) bool { return subject.Goal != nil && subject.Goal.Capacity > 0 })
	if s.inPercent = !mixed && len(f.requests) == 0 && len(metrics) == len(s.Subjects); s.inPercent {
		return nil
	}
	if s.pod, err = f.findPod(ctx, s, subject, relative.Container); err != nil {
		return err
	}
	request := s.pod.Amount(relative.Resource, relative.Container)
	written, _ := s.pod.Request(relative.Resource, relative.Container)
	s.suffix = figure.SuffixOf(&written)
	switch {
	case request == 0:
		return fmt.Errorf("%s counts %.40s in percent of a request, and other metrics here do not; give the trace and --capacity in cores or bytes, "+
			"and the request with --requests %.40[2]s=QUANTITY or the workload's manifest with -f", subject.Label, relative.Resource)
	case len(subject.Metrics) == 1 && s.Rules.Capacity > advise.MostRequests*request:
		return fmt.Errorf("--capacity is %s and a pod requests %s of %.40s, so the trace seems to be in percent; give both in cores or bytes",
			s.suffix.Exact(s.Rules.Capacity), s.suffix.Exact(request), relative.Resource)
	}
	unit := "bytes"
	if relative.Resource == corev1.ResourceCPU {
		unit = "cores"
	}
	s.notef("%s: its target is a share of the request of %s, so the trace counts %.40s in %s.", subject.Label, s.suffix.Exact(request), relative.Resource, unit)
	return nil
}

// findPod takes the flag, or else the target's manifest if it is given once, or else the live target.
func (f *Flags) findPod(ctx context.Context, s *Scenario, subject load.Subject, container string) (load.Pod, error) {
	if len(f.requests) > 0 {
		return load.PodRequesting(container, f.requests)
	}
	target := load.TargetOf(subject.Object)
	found := slices.DeleteFunc(slices.Clone(s.documents), func(d load.Document) bool {
		return d.Object.GetKind() != target.Kind || d.Object.GetName() != target.Name
	})
	switch {
	case len(found) == 1:
		return load.PodOf(found[0].Object), nil
	case s.Subjects[0].Live:
		return fleet.Of(ctx, s.cluster, s.Subjects[0]).Pod, nil
	}
	return load.Pod{}, nil
}
