package doctor

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/leader"
)

const (
	everyExternalMetric = "*.external.metrics.k8s.io"
	delegateAccount     = "tidemark-delegate"
)

func (e *examination) checkRBAC(ctx context.Context) []finding {
	if e.tidemark == nil {
		return []finding{couldNotCheck("Tidemark's rights", e.tidemarkErr)}
	}
	own := serviceAccount(e.tidemark.Namespace, e.tidemark.ServiceAccount())
	denied, err := e.lacking(ctx, own, e.neededRights())
	if err != nil {
		return []finding{couldNotCheck("anyone's rights", err)}
	}
	findings := []finding{pass("%s has the rights that Tidemark needs to run", own.user)}
	if len(denied) > 0 {
		findings[0] = fail("%s lacks these rights", own.user).about(denied).mend("apply the roles and bindings in Tidemark's chart or manifest again")
	}
	findings = append(findings, e.checkPlacementRights(ctx, own)...)
	if e.holdsSlot() {
		findings = append(findings, e.checkReader(ctx, "the HPA controller", serviceAccount(metav1.NamespaceSystem, "horizontal-pod-autoscaler")))
	}
	if e.delegatesByToken() {
		findings = append(findings, e.checkReader(ctx, "the account for delegates", serviceAccount(e.tidemark.Namespace, delegateAccount)))
	}
	return append(findings, e.checkTargets(ctx, own)...)
}

// neededRights leaves out those of features that an installation may never use.
func (e *examination) neededRights() []right {
	t := e.tidemark
	home := t.Namespace
	var needed []right
	need := func(verbs, resource, namespace, name string) {
		needed = append(needed, rights(verbs, resource, namespace, name)...)
	}
	for _, resource := range []string{
		"watermarkpodautoscalers.datadoghq.com", "datadogmetrics.datadoghq.com", "scalingpolicies.tidemark.dev",
		"horizontalpodautoscalers.autoscaling", "pods", "deployments.apps", "statefulsets.apps", "replicasets.apps",
	} {
		need("list watch", resource, "", "")
	}
	need("create", "tokenreviews.authentication.k8s.io", "", "")
	need("create", "subjectaccessreviews.authorization.k8s.io", "", "")
	need("get", "configmaps", metav1.NamespaceSystem, "extension-apiserver-authentication")
	need("list watch", "configmaps", home, "")
	if t.NamespaceSelector != "" {
		need("list watch", "namespaces", "", "")
	}
	if e.delegatesByToken() {
		need("create", "serviceaccounts/token", home, delegateAccount)
	}
	if e.advisor != nil && (t.Register || e.holdsSlot()) {
		need("get create patch", "apiservices.apiregistration.k8s.io", "", inspect.MetricsAPIService)
		need("get", "clusterroles.rbac.authorization.k8s.io", "", e.advisor.Spec.Service.Name)
	}
	if t.CertFile == "" && e.advisor != nil {
		need("get update", "secrets", home, e.advisor.Spec.Service.Name+"-certificates")
		need("get patch", "apiservices.apiregistration.k8s.io", "", inspect.AdvisorAPIService)
	}
	if t.DryRun {
		return needed
	}
	need("patch", "watermarkpodautoscalers.datadoghq.com/status", "", "")
	need("patch", "datadogmetrics.datadoghq.com/status", "", "")
	need("patch", "scalingpolicies.tidemark.dev/status", "", "")
	need("patch", "watermarkpodautoscalers.datadoghq.com", "", "")
	need("create", "events", "", "")
	need("create", "configmaps", home, "")
	need("update", "configmaps", home, "tidemark-state-0")
	need("update", "configmaps", home, "tidemark-scales-0")
	if t.LeaderElect {
		need("create", "leases.coordination.k8s.io", home, "")
		need("get update", "leases.coordination.k8s.io", home, leader.LeaseName)
	}
	return needed
}

// checkPlacementRights only warns, since Tidemark scales without them.
func (e *examination) checkPlacementRights(ctx context.Context, own subject) []finding {
	if !e.tidemark.Placement {
		return nil
	}
	var needed []right
	for _, resource := range []string{"nodes", "namespaces", "resourcequotas", "limitranges", "capacityproviders.tidemark.dev"} {
		needed = append(needed, rights("list watch", resource, "", "")...)
	}
	if !e.tidemark.DryRun {
		needed = append(needed, rights("patch", "capacityproviders.tidemark.dev/status", "", "")...)
	}
	switch denied, err := e.lacking(ctx, own, needed); {
	case err != nil:
		return []finding{couldNotCheck("the rights for placement", err)}
	case len(denied) > 0:
		return []finding{warn("%s lacks these rights, which placement and CapacityProviders need", own.user).about(denied).
			mend("apply the roles tidemark-placement and tidemark-capacity from this version's chart or manifest, or set --placement=false")}
	}
	return nil
}

func (e *examination) delegatesByToken() bool {
	return slices.ContainsFunc(e.tidemark.Delegates, func(d setup.Delegate) bool { return !d.HasCertificate })
}

func (e *examination) checkReader(ctx context.Context, name string, reader subject) finding {
	switch denied, err := e.lacking(ctx, reader, rights("list", everyExternalMetric, "", "")); {
	case err != nil:
		return couldNotCheck("the rights of "+name, err)
	case len(denied) > 0:
		return fail("%s, %s, may not read external metrics", name, reader.user).
			mend("bind it to the ClusterRole tidemark-external-metrics-reader")
	}
	return pass("%s may read external metrics", name)
}
