package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

const agentsSpec = `spec: {group: external.metrics.k8s.io, version: v1beta1, service: {namespace: datadog, name: agent, port: 8443}, insecureSkipTLSVerify: true}`

func agentsAPIService(metadata string) string {
	return `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: ` + registration.ExternalMetrics + `, resourceVersion: "7", ` + metadata + `}, ` + agentsSpec + `}`
}

// The Application does not list the APIService at that point, and prunes whatever it tracks but does not list.
func TestHandbackLeavesNothingForArgoCDToPrune(t *testing.T) {
	migrating(t, func(m *migration) {
		m.put(m.t, agentsAPIService(`labels: {team: a, app.kubernetes.io/instance: dd, argocd.argoproj.io/instance: dd},
			annotations: {argocd.argoproj.io/tracking-id: "dd:apiregistration.k8s.io/APIService:datadog/v1beta1.external.metrics.k8s.io"}`))
		m.run("migrate takeover")
		m.run("migrate handback")
		if api := m.apiService(); len(api.Annotations) > 0 || !cmp.Equal(api.Labels, map[string]string{"team": "a"}) {
			t.Errorf("the APIService has the labels %v and the annotations %v", api.Labels, api.Annotations)
		}
	})
}

// Marked to be kept, the APIService would outlive its Service when its own release drops both.
func TestHandbackFromTheFirstReleaseLeavesNoMark(t *testing.T) {
	migrating(t, func(m *migration) {
		before := m.apiService()
		for _, writes := range []int{-1, 3, 4, 5} {
			m.storeRelease()
			m.put(m.t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: `+registration.Advisor+`, annotations: {
				meta.helm.sh/release-name: dd, meta.helm.sh/release-namespace: datadog, tidemark.dev/release-lists-external-metrics: "true"}},
				spec: {service: {namespace: autoscaling, name: tidemark, port: 8443}}}`)
			m.run("migrate takeover")
			m.transcript.Reset()
			m.writesLeft = writes
			m.run("migrate handback")
			m.run("migrate handback")
			if diff := cmp.Diff(before, m.apiService()); diff != "" {
				t.Errorf("interrupted after %d writes, the APIService is not as it was:\n%s", writes, diff)
			}
		}
	})
}

func TestHandbackChecksTheMoveOfAnInterruptedRun(t *testing.T) {
	migrating(t, func(m *migration) {
		m.run("migrate takeover")
		m.lacks["agent"] = []string{"queue"}
		m.writesLeft = 1
		m.run("migrate handback")
		m.transcript.Reset()
		m.run("migrate handback")
		if printed := m.transcript.String(); !strings.Contains(printed, "queue, for hpa shop/web") {
			t.Errorf("a metric fails, and the command does not say so:\n%s", printed)
		}
		m.run("migrate handback --force")
	})
}
