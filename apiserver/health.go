package apiserver

import (
	"errors"
	"net/http"

	"k8s.io/apiserver/pkg/server/healthz"
)

// Cache is something that is filled by watching the cluster.
type Cache interface{ HasSynced() bool }

// readinessChecks never look at Datadog. With no ready replica the APIServices
// are unavailable, and then no namespace in the cluster can be deleted.
func readinessChecks(deps Dependencies) []healthz.HealthChecker {
	return []healthz.HealthChecker{
		synced("provider-caches-synced", deps.Metrics),
		synced("advisor-caches-synced", deps.Recommendations),
		synced("namespace-cache-synced", deps.Namespaces),
	}
}

func synced(name string, cache Cache) healthz.HealthChecker {
	return healthz.NamedCheck(name, func(*http.Request) error {
		if !cache.HasSynced() {
			return errors.New("the first list has not arrived; if this lasts, look in the log for a missing RBAC rule")
		}
		return nil
	})
}
