package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/keep"
	providerv1alpha1 "github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
)

const (
	// ProtectionPolicy names the chart's ValidatingAdmissionPolicy, and its binding.
	ProtectionPolicy = "tidemark-protect-crds"
	// KeepsCRDs annotates the Secret of a Helm revision whose manifest marks Datadog's
	// CRDs to be kept. Helm does not carry annotations over to the next revision.
	KeepsCRDs = "tidemark.dev/keeps-crds"

	allowDeletion = "tidemark.dev/allow-deletion"
)

var (
	// CRDs is the resource of CustomResourceDefinition.
	CRDs = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	// Secrets is the resource of Secret.
	Secrets = corev1.SchemeGroupVersion.WithResource("secrets")
	// Monitors is the resource of DatadogMonitor.
	Monitors = wpav1alpha1.Resource.GroupVersion().WithResource("datadogmonitors")
	// DatadogResources are those that Datadog's charts can delete with their CRDs.
	DatadogResources = []schema.GroupVersionResource{wpav1alpha1.Resource, providerv1alpha1.Resource, Monitors}

	policies = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")
	bindings = admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicybindings")
)

// SupportsPolicy reports whether the cluster is new enough for ProtectionPolicy.
func SupportsPolicy(cluster plugin.Cluster) bool {
	served, err := cluster.Discovery.ServerResourcesForGroupVersion(policies.GroupVersion().String())
	return err == nil && slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == policies.Resource })
}

// PolicyProtects reports whether ProtectionPolicy refuses the deletion of a CRD.
func PolicyProtects(ctx context.Context, cluster plugin.Cluster, crd *metav1.ObjectMeta) (bool, error) {
	covered := slices.ContainsFunc(DatadogResources, func(r schema.GroupVersionResource) bool { return r.GroupResource().String() == crd.Name })
	if !covered || crd.Annotations[allowDeletion] == "true" {
		return false, nil
	}
	for _, resource := range []schema.GroupVersionResource{policies, bindings} {
		if _, err := cluster.Client.Resource(resource).Get(ctx, ProtectionPolicy, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// OwnerKeeps reports whether removing a CRD's owner leaves the CRD in place.
func OwnerKeeps(ctx context.Context, cluster plugin.Cluster, crd *metav1.ObjectMeta) (bool, error) {
	owner := OwnerOf(crd)
	if owner.Name == "" || owner.Keeps {
		return true, nil
	}
	if !owner.IsHelm() || crd.Annotations[keep.HelmPolicy] != keep.HelmKeep {
		return false, nil
	}
	revisions, err := LatestRevisions(ctx, cluster, owner.Release.Name)
	return err == nil && !slices.ContainsFunc(revisions, func(secret metav1.ObjectMeta) bool { return secret.Annotations[KeepsCRDs] != "true" }), err
}

// LatestRevisions returns the newest of Revisions in each namespace.
func LatestRevisions(ctx context.Context, cluster plugin.Cluster, release string) ([]metav1.ObjectMeta, error) {
	revisions, err := Revisions(ctx, cluster, release)
	return slices.CompactFunc(revisions, func(a, b metav1.ObjectMeta) bool { return a.Namespace == b.Namespace }), err
}

// Revisions returns the metadata alone of the Secrets of each Helm release with
// this name, by namespace and newest first. It looks in every namespace, since
// Flux may store a release elsewhere than it installs it.
func Revisions(ctx context.Context, cluster plugin.Cluster, release string) ([]metav1.ObjectMeta, error) {
	secrets, err := cluster.Metadata.Resource(Secrets).List(ctx, metav1.ListOptions{LabelSelector: labels.Set{"owner": "helm", "name": release}.String()})
	if err != nil {
		return nil, fmt.Errorf("finding the Helm release %s: %w", release, err)
	}
	var revisions []metav1.ObjectMeta
	for _, secret := range secrets.Items {
		revisions = append(revisions, secret.ObjectMeta)
	}
	number := func(secret metav1.ObjectMeta) int {
		version, _ := strconv.Atoi(secret.Labels["version"])
		return version
	}
	slices.SortFunc(revisions, func(a, b metav1.ObjectMeta) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(number(b), number(a)))
	})
	return revisions, nil
}
