package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

const (
	// overwrittenReason is that of Tidemark's event when it finds its caBundle changed.
	overwrittenReason = "CABundleOverwritten"
	overwrittenWindow = 10 * time.Minute
)

var events = corev1.SchemeGroupVersion.WithResource("events")

func (e *examination) checkAPIServices(ctx context.Context) []finding {
	if err := cmp.Or(e.advisorErr, e.slotErr); err != nil {
		return []finding{couldNotCheck("the APIServices", err)}
	}
	var findings []finding
	switch {
	case e.advisor != nil:
		findings = e.checkOwnAPIService(ctx, e.advisor)
	case e.tidemark != nil:
		findings = []finding{fail("%s is missing, so there are no Recommendations", inspect.AdvisorAPIService).mend("apply Tidemark's chart or manifest again")}
	}
	switch {
	case e.holdsSlot():
		return slices.Concat(findings, e.checkOwnAPIService(ctx, e.slot), e.checkRestored(ctx))
	case e.slot == nil && e.absent():
		return append(findings, pass("%s is free for Tidemark", inspect.MetricsAPIService))
	case e.slot == nil:
		return append(findings, warn("%s is missing, so no HPA can read an external metric; WPAs are not affected", inspect.MetricsAPIService).
			mend("set the value externalMetrics.register=true, or run `kubectl wpa migrate takeover`"))
	}
	return append(findings, e.checkOtherProvider())
}

func (e *examination) checkOtherProvider() finding {
	owner := e.slot.Spec.Service
	if problem := unavailability(e.slot); problem != "" {
		return fail("%s belongs to the Service %s, and %s", e.slot.Name, owner, problem).
			mend("repair that provider, or delete the APIService if the provider is gone")
	}
	if e.absent() {
		return warn("%s belongs to the Service %s, and a cluster has only one", e.slot.Name, owner).
			mend("leave it there when you install, since WPAs do not need it; `kubectl wpa migrate status` shows the way to take it over")
	}
	if e.tidemark != nil && slices.ContainsFunc(e.slot.OwnerReferences, e.isTidemark) {
		return warn("%s belongs to the Service %s, but would be deleted with Tidemark", e.slot.Name, owner).mend("run `kubectl wpa migrate handback`")
	}
	return pass("%s belongs to the Service %s, which serves the HPAs; WPAs and Recommendations do not need it", e.slot.Name, owner)
}

func unavailability(api *inspect.APIService) string {
	const consequence = "until it is, no namespace can be deleted"
	switch available := meta.FindStatusCondition(api.Status.Conditions, "Available"); {
	case available == nil:
		return "is not available yet; " + consequence
	case available.Status != metav1.ConditionTrue:
		return fmt.Sprintf("is not available (%s: %s); %s", available.Reason, available.Message, consequence)
	}
	return ""
}

func (e *examination) checkOwnAPIService(ctx context.Context, api *inspect.APIService) []finding {
	var findings []finding
	if problem := unavailability(api); problem != "" {
		findings = append(findings, fail("%s %s", api.Name, problem).
			mend("check the pods behind the Service %s, and that firewalls and NetworkPolicies let kube-apiserver reach their port", api.Spec.Service))
	} else {
		findings = e.checkReachable(api)
	}
	findings = slices.Concat(findings, e.checkTLS(api), e.checkBundleWriters(ctx, api))
	marks := api.ObjectMeta
	marks.OwnerReferences = slices.DeleteFunc(slices.Clone(marks.OwnerReferences), e.isTidemark)
	if owner := setup.OwnerOf(&marks); owner.Name != "" && e.tidemark != nil && owner.Name != setup.OwnerOf(&e.tidemark.ObjectMeta).Name {
		findings = append(findings, warn("%s points at Tidemark but belongs to %s, which can take it back or delete it", api.Name, owner.Name).
			mend("take it out of that owner's manifests; `kubectl wpa migrate status` prints how"))
	}
	return orElse(findings, pass("%s is Tidemark's, available, and reached over verified TLS", api.Name))
}

// isTidemark recognises the owner that the server gives the external metrics APIService.
func (e *examination) isTidemark(owner metav1.OwnerReference) bool {
	return e.advisor != nil && owner.Kind == "ClusterRole" && owner.Name == e.advisor.Spec.Service.Name
}

// checkRestored finds nothing where the server would create the APIService again.
func (e *examination) checkRestored(ctx context.Context) []finding {
	if e.tidemark == nil || e.tidemark.Register {
		return nil
	}
	switch record, err := setup.GetIfExists[corev1.ConfigMap](ctx, e.Client, setup.ConfigMaps, e.tidemark.Namespace, registration.Takeover); {
	case err != nil:
		return []finding{couldNotCheck("that Tidemark would restore "+e.slot.Name, err)}
	case record == nil:
		return []finding{warn("Tidemark holds %s, but would not restore it if it were deleted", e.slot.Name).
			mend("set the value externalMetrics.register=true, or run `kubectl wpa migrate takeover`")}
	}
	return nil
}

// checkReachable sends a request, since the probe behind Available verifies no certificate.
func (e *examination) checkReachable(api *inspect.APIService) []finding {
	version, group, _ := strings.Cut(api.Name, ".")
	switch _, err := e.Discovery.ServerResourcesForGroupVersion(group + "/" + version); {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		return []finding{couldNotCheck("that "+api.Name+" answers", err)}
	default:
		return []finding{fail("%s counts as available, but a request through kube-apiserver fails: %v", api.Name, err).
			mend("check that its caBundle holds the authority of Tidemark's certificate, and look for the event CertificateNotTrusted")}
	}
}

func (e *examination) checkTLS(api *inspect.APIService) []finding {
	const remedy = "Tidemark fills caBundle unless it has --tls-cert-file, so see its log; with that flag, put the certificate's authority there"
	if api.Spec.InsecureSkipTLSVerify {
		return []finding{warn("%s has insecureSkipTLSVerify, so anything at that address is trusted", api.Name).mend("remove the field; %s", remedy)}
	}
	authorities, err := cert.ParseCertsPEM(api.Spec.CABundle)
	if err != nil {
		return []finding{fail("%s has no certificate in its caBundle", api.Name).mend(remedy)}
	}
	if !slices.ContainsFunc(authorities, func(c *x509.Certificate) bool { return e.clock.Now().Before(c.NotAfter) }) {
		return []finding{fail("every certificate in the caBundle of %s has expired", api.Name).mend(remedy)}
	}
	return nil
}

func (e *examination) checkBundleWriters(ctx context.Context, api *inspect.APIService) []finding {
	const remedy = "if it is KEDA's operator, see the keda check; otherwise stop that program from managing the field"
	for _, entry := range api.ManagedFields {
		writesBundle := entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:caBundle"`))
		if writesBundle && !e.mayWriteBundle(entry.Manager, api) {
			return []finding{fail("the caBundle of %s is written by %q, and not by Tidemark", api.Name, entry.Manager).mend(remedy)}
		}
	}
	// Tidemark repairs the field, and so is often its last writer even then.
	recorded := inspect.List[corev1.Event](ctx, e.Client.Resource(events).Namespace(metav1.NamespaceDefault),
		metav1.ListOptions{FieldSelector: "reason=" + overwrittenReason})
	if recorded.Err != nil {
		return []finding{couldNotCheck("who else writes the caBundle of "+api.Name, recorded.Err)}
	}
	if slices.ContainsFunc(recorded.Items, func(event corev1.Event) bool {
		return event.InvolvedObject.Name == api.Name && e.clock.Since(event.LastTimestamp.Time) < overwrittenWindow
	}) {
		return []finding{warn("another program overwrote the caBundle of %s in the last %.0f minutes", api.Name, overwrittenWindow.Minutes()).mend(remedy)}
	}
	return nil
}

// mayWriteBundle allows any tool but KEDA where the certificate is the operator's, or may be.
// So it does where the bundle is a copy of the advisor's, as after a takeover.
func (e *examination) mayWriteBundle(manager string, api *inspect.APIService) bool {
	copied := api != e.advisor && bytes.Equal(api.Spec.CABundle, e.advisor.Spec.CABundle)
	if copied || e.tidemark == nil || e.tidemark.CertFile != "" {
		return !strings.Contains(strings.ToLower(manager), "keda")
	}
	return manager == inspect.TidemarkManager
}
