package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/dpa"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/fleet"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

const userToken = "the-user's-token"

var listKinds = map[schema.GroupVersionResource]string{
	wpav1alpha1.Resource:                 "WatermarkPodAutoscalerList",
	providerv1alpha1.Resource:            "DatadogMetricList",
	recommendationv1alpha1.Resource:      "RecommendationList",
	policyv1alpha1.ScalingPolicyResource: "ScalingPolicyList",
	inspect.HPAs:                         "HorizontalPodAutoscalerList",
	fleet.ScaledObjects:                  "ScaledObjectList",
	fleet.StatefulSets:                   "StatefulSetList",
	fleet.Pods:                           "PodList",
	fleet.Budgets:                        "PodDisruptionBudgetList",
	dpa.Resources[0]:                     "DatadogPodAutoscalerList",
	dpa.Resources[1]:                     "DatadogPodAutoscalerList",

	{Version: "v1", Resource: "events"}:                                    "EventList",
	{Group: "apps", Version: "v1", Resource: "deployments"}:                "DeploymentList",
	{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"}: "EndpointSliceList",

	previews: "ExternalMetricValueList",
	inspect.ExternalMetrics.WithResource("tidemark.doctor.probe"):   "ExternalMetricValueList",
	inspect.ExternalMetrics.WithResource("datadogmetric@shop:load"): "ExternalMetricValueList",
	inspect.ExternalMetrics.WithResource("queue"):                   "ExternalMetricValueList",
}

var servedKinds = []*metav1.APIResourceList{
	{GroupVersion: "apps/v1", APIResources: []metav1.APIResource{
		{Name: "deployments", Kind: "Deployment"}, {Name: "deployments/scale", Kind: "Scale"}, {Name: "daemonsets", Kind: "DaemonSet"},
	}},
	{GroupVersion: "advisor.tidemark.dev/v1alpha1"}, {GroupVersion: "external.metrics.k8s.io/v1beta1"},
	{GroupVersion: "example.com/v1", APIResources: []metav1.APIResource{{Name: "fleets", Kind: "Fleet"}, {Name: "fleets/scale", Kind: "Scale"}}},
}

// load puts the objects of a file in testdata into the cluster.
func (term *terminal) load(t *testing.T, file string) {
	t.Helper()
	manifests, err := os.ReadFile(filepath.Join("testdata", file))
	must(t, err)
	term.put(t, string(manifests))
}

// put creates objects, or replaces those of the same name.
func (term *terminal) put(t *testing.T, manifests string) {
	t.Helper()
	for manifest := range strings.SplitSeq(manifests, "\n---\n") {
		object := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal([]byte(manifest), object))
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		err := term.client.Tracker().Create(resource, object, object.GetNamespace())
		if apierrors.IsAlreadyExists(err) {
			err = term.client.Tracker().Update(resource, object, object.GetNamespace())
		}
		must(t, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
