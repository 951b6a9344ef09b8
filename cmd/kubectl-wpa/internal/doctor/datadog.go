package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

// probeMetric need not exist: Datadog says that it has no data only to those whose keys it accepts.
const probeMetric = "tidemark.doctor.probe"

// evidence is what the cluster shows of Tidemark's latest queries to Datadog.
type evidence struct {
	// answered counts those that Datadog accepted.
	answered int
	// failing holds, by reason, the objects whose query failed, and one of their messages.
	failing map[string]*failure
	// gap is why some queries could not be seen.
	gap error
}

type failure struct {
	objects []string
	message string
}

func (v *evidence) note(object, reason, message string) {
	switch reason {
	case "", inspect.ReasonNoData, inspect.ReasonNoRecentData:
		v.answered++
	default:
		if v.failing[reason] == nil {
			v.failing[reason] = &failure{message: message}
		}
		v.failing[reason].objects = append(v.failing[reason].objects, object)
	}
}

func (e *examination) gatherEvidence(ctx context.Context) evidence {
	found := evidence{failing: map[string]*failure{}}
	// With Tidemark down, the statuses that it left say nothing of the present.
	recommendations := e.recommendations()
	if found.gap = cmp.Or(e.advisorErr, recommendations.Err); found.gap != nil {
		return found
	}
	for _, advice := range recommendations.Items {
		kind := "wpa "
		if advice.Autoscaler.Kind == "HorizontalPodAutoscaler" {
			kind = "hpa "
		}
		for _, metric := range advice.Metrics {
			if metric.Query != "" && (metric.ErrorReason != "" || metric.Value != nil && metric.Error == "") {
				found.note(kind+advice.Namespace+"/"+strings.TrimPrefix(advice.Name, recommendationv1alpha1.HPAPrefix), metric.ErrorReason, metric.Error)
			}
		}
	}
	// A dry run writes no status, and elsewhere --namespace-selector may have left one behind.
	if e.tidemark != nil && !e.tidemark.DryRun && e.tidemark.NamespaceSelector == "" {
		metrics := listOnce[inspect.DatadogMetric](ctx, e, providerv1alpha1.Resource)()
		found.gap = metrics.Err
		for _, metric := range metrics.Items {
			valid := metric.Condition(providerv1alpha1.ConditionValid)
			if inspect.LastStatusWriter(&metric.ObjectMeta) == inspect.TidemarkManager && (valid.Status == "True" || valid.Reason != "") {
				found.note("datadogmetric "+metric.Namespace+"/"+metric.Name, valid.Reason, metric.Condition(providerv1alpha1.ConditionError).Message)
			}
		}
	}
	// The probe spends quota, so it is the last resort.
	if found.answered == 0 && found.obstacle() == "" && e.holdsSlot() {
		e.probe(ctx, &found)
	}
	return found
}

func (e *examination) probe(ctx context.Context, found *evidence) {
	_, err := inspect.ReadMetric(ctx, e.Client, e.advisor.Spec.Service.Namespace, autoscalingv2.MetricIdentifier{Name: probeMetric})
	switch reason := string(apierrors.ReasonForError(err)); {
	case err == nil:
		found.answered++
	case reason == inspect.ReasonNoData, reason == inspect.ReasonNoRecentData,
		reason == inspect.ReasonBadKeys, reason == inspect.ReasonNoQuota, reason == inspect.ReasonOutage:
		found.note("a test query for "+probeMetric, reason, err.Error())
	default:
		found.gap = fmt.Errorf("a test query: %w", err)
	}
}

// obstacle returns the reason of a failure that any other query would meet too, or "".
func (v *evidence) obstacle() string {
	for _, reason := range []string{inspect.ReasonBadKeys, inspect.ReasonNoQuota, inspect.ReasonOutage} {
		if v.failing[reason] != nil {
			return reason
		}
	}
	return ""
}

// silence says why no query is known to have been answered.
func (v *evidence) silence() error {
	if reason := v.obstacle(); reason != "" {
		return fmt.Errorf("no query is being answered (%s)", reason)
	}
	return cmp.Or(v.gap, errors.New("no WPA shows a value from Datadog yet, and a test query needs Tidemark to hold the APIService"))
}

func (e *examination) checkKeys(context.Context) []finding {
	found := e.datadog()
	if refused := found.failing[inspect.ReasonBadKeys]; refused != nil {
		return []finding{fail("%s", refused.message).about(refused.objects).
			mend("correct the Secret that holds the keys, or DD_SITE; mounted keys are read again with no restart")}
	}
	if down := found.failing[inspect.ReasonOutage]; down != nil {
		outage := fail("%s", down.message).about(down.objects).mend("check DD_SITE, and the way from Tidemark's pods to Datadog")
		if found.answered > 0 {
			outage.Status = warning
		}
		return []finding{outage}
	}
	if found.answered == 0 {
		return []finding{couldNotCheck("the keys", found.silence())}
	}
	return []finding{pass("Datadog accepts the keys")}
}

func (e *examination) checkQuota(context.Context) []finding {
	found := e.datadog()
	switch spent := found.failing[inspect.ReasonNoQuota]; {
	case spent != nil:
		return []finding{fail("%s", spent.message).about(spent.objects).
			mend(`the message names what limits the requests; docs/quota.md has the remedy for each under "When quota is short"`)}
	case found.gap != nil:
		return []finding{couldNotCheck("the quota", found.gap)}
	case found.answered == 0:
		return []finding{couldNotCheck("the quota", found.silence())}
	}
	return []finding{pass("none of the queries seen is refused for lack of quota")}
}
