package datadogmetric

import (
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
)

// handoverQuiet is how long other programs must have left every status alone
// before Tidemark writes any. It outlasts a change of the Cluster Agent's leader:
// a 60 s lease, and then a refresh every 30 s.
const handoverQuiet = 2 * time.Minute

// foreignWrite is a change of status by another program.
type foreignWrite struct {
	manager string
	at      time.Time
}

// lastForeignWrite does not go by the Cluster Agent's name, which comes from its
// User-Agent. A person's kubectl is no rival, so what it writes is corrected.
func lastForeignWrite(raw *unstructured.Unstructured) (last foreignWrite) {
	// GetManagedFields would encode every entry's fields anew.
	field, _, _ := unstructured.NestedFieldNoCopy(raw.Object, "metadata", "managedFields")
	entries, _ := field.([]any)
	for _, entry := range entries {
		entry, _ := entry.(map[string]any)
		manager, _ := entry["manager"].(string)
		if entry["subresource"] != "status" || manager == statusqueue.FieldManager || strings.HasPrefix(manager, "kubectl") {
			continue
		}
		text, _ := entry["time"].(string)
		if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(last.at) {
			last = foreignWrite{manager, at}
		}
	}
	return last
}

// handover keeps Tidemark from writing while the Cluster Agent does, whose
// followers serve HPAs from the status. A write to one DatadogMetric counts for
// all: the Agent skips those that are new, inactive or backing off, and yet
// would serve what Tidemark put there.
type handover struct {
	mutex sync.Mutex
	until time.Time
	timer clock.Timer
}

// observe arranges for resume to be called once other programs have been quiet.
func (h *handover) observe(write foreignWrite, clock clock.WithDelayedExecution, resume func()) {
	now, until := clock.Now(), write.at.Add(handoverQuiet)
	// One from the far future is damage, and would stop all status for good.
	if !until.After(now) || write.at.After(now.Add(handoverQuiet)) {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !until.After(h.until) {
		return
	}
	if !now.Before(h.until) {
		klog.InfoS("Leaving the status of DatadogMetrics to another program until it stops writing", "fieldManager", write.manager, "quietPeriod", handoverQuiet)
	}
	if h.timer != nil {
		h.timer.Stop()
	}
	// The extra second keeps a timer that runs on another clock from coming too early.
	h.until, h.timer = until, clock.AfterFunc(until.Sub(now)+time.Second, resume)
}

func (h *handover) pending(now time.Time) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return now.Before(h.until)
}
