package capacityprovider

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/nodecount"
)

func describe(name, help string, more ...string) *prometheus.Desc {
	return prometheus.NewDesc("tidemark_capacity_"+name, help, append([]string{"capacity_provider"}, more...), nil)
}

var (
	readySeries       = describe("ready", "1 while a CapacityProvider gives advice.")
	targetSeries      = describe("target_percent", "Its targetCapacity.")
	presentSeries     = describe("present_nodes", "The group's nodes that hold a workload, can take one, or are still starting.")
	unavailableSeries = describe("unavailable_nodes", "The group's empty nodes that are cordoned, unready or being deleted.")
	neededSeries      = describe("needed_nodes", "The nodes needed for these pods: running, pending or recommended. They add up.", "pods")
	reservationSeries = describe("reservation_percent", "100 × needed / present nodes.")
	desiredSeries     = describe("desired_nodes", "The fewest nodes that keep the reservation within the target.")
	stepSeries        = describe("step_nodes", "The nodes to add now or, if negative, to remove.")
	protectedSeries   = describe("protected_nodes", "The nodes that hold a workload, or are kept for the pods of one that is out of service.")
	atMaxSeries       = describe("needed_nodes_at_max_replicas", "The nodes needed if every autoscaler went to its maxReplicas.")
	unrunnableSeries  = describe("unrunnable_pods", "The pods that have no room anywhere, and that no node of the group could run.")
)

// Describe implements prometheus.Collector.
func (c *Controller) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		readySeries, targetSeries, presentSeries, unavailableSeries, neededSeries, reservationSeries,
		desiredSeries, stepSeries, protectedSeries, atMaxSeries, unrunnableSeries,
	} {
		out <- desc
	}
}

// Collect implements prometheus.Collector. A follower sends nothing, so that
// sums over replicas stay right.
func (c *Controller) Collect(out chan<- prometheus.Metric) {
	if c.config.Gate.Following() {
		return
	}
	for _, p := range c.providers.List("") {
		kept, known := c.recordOf(p)
		if !known {
			continue
		}
		status := &kept.advice
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{p.Name}, labels...)...)
		}
		if p.invalid == nil {
			gauge(targetSeries, float64(p.group.Target))
		}
		if status.PresentNodes != nil {
			gauge(presentSeries, float64(*status.PresentNodes))
			gauge(unavailableSeries, float64(status.UnavailableNodes))
		}
		if !meta.IsStatusConditionTrue(status.Conditions, nodecount.Ready) {
			gauge(readySeries, 0)
			continue
		}
		gauge(readySeries, 1)
		gauge(neededSeries, float64(status.NeededNodes.Running), "running")
		gauge(neededSeries, float64(status.NeededNodes.Pending), "pending")
		gauge(neededSeries, float64(status.NeededNodes.Recommended), "recommended")
		gauge(reservationSeries, nodecount.Reservation(status.NeededNodes.Total, *status.PresentNodes))
		gauge(desiredSeries, float64(*status.DesiredNodes))
		gauge(stepSeries, float64(*status.Step))
		gauge(protectedSeries, float64(status.ScaleIn.ProtectedNodes))
		gauge(atMaxSeries, float64(status.AtMaxReplicas.NeededNodes))
		gauge(unrunnableSeries, float64(status.WaitingPods.Unrunnable))
	}
}
