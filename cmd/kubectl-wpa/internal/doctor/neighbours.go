package doctor

import (
	"context"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// handoverQuiet is how long Tidemark stands back after Datadog's controller writes a status.
const handoverQuiet = 2 * time.Minute

func (e *examination) checkControllers(context.Context) []finding {
	wpas, deployments := e.wpas(), e.deployments()
	var signs []string
	for _, controller := range setup.FindNeighbours(deployments.Items).WPAControllers {
		if controller.Runs() {
			signs = append(signs, "Deployment "+controller.String()+" runs it")
		}
	}
	stopped := len(signs) == 0 && deployments.Err == nil
	for _, object := range wpas.Items {
		if slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == inspect.DatadogManager && entry.Subresource == "status" && entry.Time != nil && e.clock.Since(entry.Time.Time) < handoverQuiet
		}) {
			signs = append(signs, "it wrote the status of wpa "+object.Namespace+"/"+object.Name+" in the last two minutes")
		}
	}
	const stop = "scale its Deployment to 0; Tidemark takes each WPA over two minutes after the last write"
	switch t := e.tidemark; {
	case len(signs) == 0:
		return orElse(slices.Concat(gaps("WPAs", wpas), gaps("Deployments", deployments)), pass("there is no sign of Datadog's WPA controller"))
	case e.absent():
		return []finding{warn("Datadog's WPA controller is at work").about(signs).mend("install Tidemark with the value dryRun=true, and stop the controller when the trial is over")}
	case t == nil:
		return []finding{warn("Datadog's WPA controller is at work").about(signs).mend("unless this is a trial, %s", stop)}
	case t.DryRun:
		return []finding{pass("Datadog's WPA controller is at work, and Tidemark only advises beside it")}
	case stopped:
		return []finding{warn("no Deployment runs Datadog's WPA controller, and Tidemark takes each WPA over two minutes after its last write").about(signs).
			mend("wait; if this lasts, the controller runs under another image name, and must be stopped")}
	case t.NamespaceSelector != "":
		return []finding{warn("Datadog's WPA controller is at work, and Tidemark acts in the namespaces that match %q", t.NamespaceSelector).about(signs).
			mend("keep those namespaces out of the controller's WATCH_NAMESPACE")}
	}
	return []finding{fail("Datadog's WPA controller competes with Tidemark, which leaves alone the WPAs that it writes").about(signs).mend(stop)}
}

func (e *examination) checkKEDA(context.Context) []finding {
	switch {
	case e.advisorErr != nil || e.slotErr != nil:
		return []finding{findingf(unknown, "could not check KEDA without the APIServices")}
	case !e.holdsSlot():
		return []finding{skip("Tidemark does not hold the external metrics APIService")}
	}
	hpas, deployments := e.hpas(), e.deployments()
	findings := slices.Concat(gaps("HPAs", hpas), gaps("Deployments", deployments))
	for _, operator := range setup.FindNeighbours(deployments.Items).KEDAOperators {
		if setup.PatchesAPIService(operator) {
			findings = append(findings, warn("KEDA's operator, Deployment %s, is free to overwrite the caBundle of %s", operator, e.slot.Name).
				mend("%s", setup.StopPatching(operator)))
		}
	}
	var used bool
	var undelegated []string
	for _, hpa := range hpas.Items {
		if slices.ContainsFunc(hpa.Spec.Metrics, func(m autoscalingv2.MetricSpec) bool {
			isKEDAs := m.External != nil && metricname.IsKEDAs(m.External.Metric.Selector)
			used = used || isKEDAs
			return isKEDAs && e.tidemark.DelegateFor(m.External.Metric.Name, m.External.Metric.Selector) == nil
		}) {
			undelegated = append(undelegated, "hpa "+hpa.Namespace+"/"+hpa.Name)
		}
	}
	switch {
	case !used:
		return orElse(findings, pass("no HPA uses KEDA's metrics"))
	case e.tidemark == nil:
		return append(findings, couldNotCheck("Tidemark's delegates", e.tidemarkErr))
	case len(undelegated) > 0:
		return append(findings, fail("Tidemark holds the APIService, and no delegate claims these HPAs' metrics, which are KEDA's").about(undelegated).
			mend("add KEDA's metrics server to the value delegates, with selectorKeys: [%s]", metricname.KEDALabel))
	}
	return orElse(findings, pass("KEDA's metrics are delegated"))
}
