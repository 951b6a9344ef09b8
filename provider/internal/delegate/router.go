// Package delegate reads the external metrics that belong to other providers.
// A cluster has one APIService for external metrics, so whoever holds it must
// pass on the names that are not its own.
package delegate

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

// Router sends each delegated metric to its provider. It is safe for concurrent use.
type Router struct {
	clients []*client
}

// New reads no certificate and opens no connection. Tidemark's credentials in
// cluster go only to kube-apiserver, to request tokens of the ServiceAccount
// tidemark-delegate in namespace. Those are what delegates are shown.
func New(options Options, cluster *rest.Config, namespace string, registerer prometheus.Registerer) (*Router, error) {
	all, err := options.parse()
	if err != nil {
		return nil, err
	}
	telemetry, err := newTelemetry(registerer)
	if err != nil || len(all) == 0 {
		return &Router{}, err
	}
	core, err := corev1.NewForConfig(cluster)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	tokens := &tokenSource{accounts: core.ServiceAccounts(namespace), namespace: namespace}
	router := &Router{}
	for _, settings := range all {
		router.clients = append(router.clients, newClient(settings, cluster, tokens, telemetry))
	}
	return router, nil
}

// Owns reports whether a metric belongs to a delegate, and so must not be sent to Datadog.
func (r *Router) Owns(name string, selector *metav1.LabelSelector) bool {
	return r.owner(name, selector) != nil
}

// Get asks the metric's owner, under an identity that may read every metric: whoever wants the
// value must have been authorized already. An error carries the status to answer with.
func (r *Router) Get(ctx context.Context, namespace, name string, selector *metav1.LabelSelector) (Value, error) {
	return r.read(ctx, (*client).get, namespace, name, selector)
}

// Poll is Get for Tidemark's own reads, which can all fall due at once. They
// wait their turn for as long as ctx allows, where Get would refuse the excess.
func (r *Router) Poll(ctx context.Context, namespace, name string, selector *metav1.LabelSelector) (Value, error) {
	return r.read(ctx, (*client).poll, namespace, name, selector)
}

type readFunc func(c *client, ctx context.Context, namespace, name string, selector *metav1.LabelSelector) (Value, *apierrors.StatusError)

func (r *Router) read(ctx context.Context, read readFunc, namespace, name string, selector *metav1.LabelSelector) (Value, error) {
	owner := r.owner(name, selector)
	if owner == nil {
		return Value{}, failf(reasonInvalidMetric, "no --delegate claims the metric %.200q", name)
	}
	value, failure := read(owner, ctx, namespace, name, selector)
	if failure != nil {
		return Value{}, failf(failure.ErrStatus.Reason, "metric %.200q of the delegate %s: %v", name, owner.host, failure)
	}
	return value, nil
}

func (r *Router) owner(name string, selector *metav1.LabelSelector) *client {
	if len(r.clients) == 0 {
		return nil
	}
	// An HPA lower-cases names and a WPA does not, and both must reach the same provider.
	name = strings.ToLower(name)
	// Only a selector key claims a DatadogMetric. KEDA's HPAs have one, and KEDA
	// then asks Tidemark for the same name without it, which must not go back to KEDA.
	byName := !metricname.IsReference(name)
	for _, client := range r.clients {
		if byName && client.claimsName(name) || client.claimsSelector(selector) {
			return client
		}
	}
	return nil
}

func (s *settings) claimsName(name string) bool {
	return slices.ContainsFunc(s.namePatterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // checked when it was parsed
		return matches
	})
}

func (s *settings) claimsSelector(selector *metav1.LabelSelector) bool {
	return slices.ContainsFunc(s.selectorKeys, func(key string) bool { return metricname.HasKey(selector, key) })
}
