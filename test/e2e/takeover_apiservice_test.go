package e2e

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"
)

const metricsSlot = "v1beta1.external.metrics.k8s.io"

// turnSlot changes the Service and the trust in one write, so that no request
// can meet one provider's certificate with the other's authority.
func turnSlot(ctx context.Context, manager, service, bundle string) error {
	_, err := cluster.Kubectl(ctx, "patch", "apiservice", metricsSlot, "--type=merge", "--field-manager="+manager,
		"-p", fmt.Sprintf(`{"spec": {"service": %s, "caBundle": %q, "insecureSkipTLSVerify": null}}`, service, bundle))
	return err
}

// lendSlot gives the APIService to another provider until the test ends. It
// returns the ways to turn it to either of the two in the meantime.
func lendSlot(t *testing.T, other neighbour) (toTidemark, toOther func()) {
	t.Helper()
	service := kubectl(t, "get", "apiservice", metricsSlot, "-o", "jsonpath={.spec.service}")
	bundle := kubectl(t, "get", "apiservice", metricsSlot, "-o", "jsonpath={.spec.caBundle}")
	t.Cleanup(func() {
		must(t, turnSlot(context.Background(), "tidemark", service, bundle))
		eventually(t, slotServedBy(other, false))
	})
	toTidemark = func() {
		must(t, turnSlot(t.Context(), "kubectl-patch", service, bundle))
		eventually(t, slotServedBy(other, false))
	}
	toOther = func() {
		service := fmt.Sprintf(`{"namespace": %q, "name": "other", "port": %d}`, other.namespace, other.Port)
		must(t, turnSlot(t.Context(), "other", service, base64.StdEncoding.EncodeToString(other.CA)))
		eventually(t, slotServedBy(other, true))
	}
	toOther()
	return toTidemark, toOther
}

// slotServedBy tells the two apart by a name that each has a different value for.
func slotServedBy(other neighbour, byOther bool) func() error {
	const name, tidemarks, others = "slot.holder", 1, 2
	cluster.Datadog.Set(name, tidemarks)
	other.Set(name, others)
	return func() error {
		got, err := readThroughAPIService(context.Background(), other.namespace, name, "")
		if err == nil && (got == others) != byOther {
			err = errors.New("the APIService has yet to turn")
		}
		return err
	}
}

// keepReading reads without pause until stop, which returns the count and every failure.
func keepReading(t *testing.T, namespace string, names ...string) (stop func() (int, error)) {
	ctx, cancel := context.WithCancel(t.Context())
	var (
		reader   sync.WaitGroup
		reads    int
		failures error
	)
	reader.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			_, err := readThroughAPIService(t.Context(), namespace, names[reads%len(names)], "")
			reads, failures = reads+1, errors.Join(failures, err)
		}
	})
	return func() (int, error) {
		cancel()
		reader.Wait()
		return reads, failures
	}
}

// takeOverAndHandBack needs a Tidemark that delegates queue_* to other. The other
// provider also serves a Datadog metric, as the Cluster Agent would.
func takeOverAndHandBack(t *testing.T, other neighbour, namespace string) {
	const delegated, datadogs = "queue_jobs", "takeover.jobs"
	watermarked := autoscaled{t, namespace, "watermarked"}
	setLoad := func(replicas int32) {
		other.Set(delegated, 100*int64(replicas))
		other.Set(datadogs, 100*int64(replicas))
		cluster.Datadog.Set(datadogs, 100*float64(replicas))
		watermarked.load(100 * float64(replicas))
	}
	allReach := func(replicas int32) {
		t.Helper()
		for _, name := range []string{"delegated", "datadogs", "watermarked"} {
			eventually(t, hasReplicas(t, namespace, name, replicas))
		}
	}
	objects := func() string {
		return kubectl(t, "get", "hpa,wpa,datadogmetric", "-n", namespace, "-o", "jsonpath={range .items[*]}{.metadata.uid} {.spec}{end}") +
			kubectl(t, "get", "apiservice", metricsSlot, "-o", "jsonpath={.metadata.uid}")
	}

	setLoad(2)
	toTidemark, toOther := lendSlot(t, other)
	apply(t, namespace, `{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: kept}, spec: {query: "avg:takeover.kept{*}"}}`)
	for _, name := range []string{"delegated", "datadogs", "watermarked"} {
		kubectl(t, "create", "deployment", name, "-n", namespace, "--image=app")
	}
	applyHPAOn(t, namespace, "delegated", "{name: "+delegated+"}")
	applyHPAOn(t, namespace, "datadogs", "{name: "+datadogs+"}")
	watermarked.start("{}")
	before, stop := objects(), keepReading(t, namespace, delegated, datadogs)

	// WPAs and Recommendations do not need the slot.
	allReach(2)
	watermarked.explains("Within|Above")

	setLoad(3)
	toTidemark()
	setLoad(4)
	allReach(4)
	if requests := other.RequestsFor(delegated); requests[len(requests)-1].User != delegateUser {
		t.Errorf("after the takeover, the other provider was last asked by %s", requests[len(requests)-1].User)
	}

	setLoad(5)
	toOther()
	setLoad(7)
	allReach(7)

	if reads, err := stop(); err != nil || reads == 0 {
		t.Errorf("of %d reads, these failed: %v", reads, err)
	}
	if failures := kubectl(t, "get", "events", "-n", namespace, "--field-selector=reason=FailedGetExternalMetric,involvedObject.kind=HorizontalPodAutoscaler",
		"-o", "jsonpath={.items[*].message}"); failures != "" {
		t.Errorf("an HPA failed to read: %s", failures)
	}
	if after := objects(); after != before {
		t.Errorf("the objects changed from\n%s\nto\n%s", before, after)
	}
	if bundle := kubectl(t, "get", "apiservice", metricsSlot, "-o", "jsonpath={.spec.caBundle}"); bundle != base64.StdEncoding.EncodeToString(other.CA) {
		t.Error("the caBundle was changed after the APIService was handed back")
	}
}
