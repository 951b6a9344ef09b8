package externalmetrics

import (
	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	"k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	adapter "sigs.k8s.io/custom-metrics-apiserver/pkg/provider"
)

// placeholder stands for every metric in discovery. Any name can be asked for,
// so there is no list to give, but clients take a group with no resource for broken.
const placeholder = "externalmetrics"

// ListAllExternalMetrics feeds the group's own discovery document.
func (*Provider) ListAllExternalMetrics() []adapter.ExternalMetricInfo {
	return []adapter.ExternalMetricInfo{{Metric: placeholder}}
}

// Advertise adds the group to aggregated discovery, which the library leaves out.
func Advertise(discovery aggregated.ResourceManager) {
	group, version := v1beta1.SchemeGroupVersion.Group, v1beta1.SchemeGroupVersion.Version
	discovery.AddGroupVersion(group, apidiscoveryv2.APIVersionDiscovery{
		Version:   version,
		Freshness: apidiscoveryv2.DiscoveryFreshnessCurrent,
		Resources: []apidiscoveryv2.APIResourceDiscovery{{
			Resource:     placeholder,
			ResponseKind: &metav1.GroupVersionKind{Group: group, Version: version, Kind: "ExternalMetricValueList"},
			Scope:        apidiscoveryv2.ScopeNamespace,
			Verbs:        []string{"get"},
		}},
	})
}
