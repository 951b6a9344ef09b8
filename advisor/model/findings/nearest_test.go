package findings_test

import (
	"testing"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
)

func TestNearest(t *testing.T) {
	known := []string{"maxReplicas", "minReplicas", "name", "readinessDelaySeconds", "tolerance", "tolerateZero", "type"}
	for word, want := range map[string]string{
		"minreplicas": "minReplicas", "max_replicas": "maxReplicas", "tolerence": "tolerance", "nmae": "name",
		"readinessDelay": "readinessDelaySeconds", "pods": "", "behavior": "", "x": "", "": "",
	} {
		if got := findings.Nearest(word, known...); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestSlipsAndSiblings(t *testing.T) {
	for slip, pairs := range map[bool][][2]string{
		true: {
			{"b-rsp", "b-rps"}, {"chekout", "checkout"}, {"shop-workers-eu", "shop-worker-eu"}, {"webapp", "web-app"}, {"web_app", "web-app"}, {"Web", "web"},
			{"notifcatons", "notifications"}, {"orders-ap", "orders-api"}, {"fronted", "frontend"},
		},
		false: {
			{"web", "web"}, {"a", "b"}, {"shard-1", "shard-2"}, {"worker", "worker2"}, {"worker", "worker-2"}, {"api-eu", "api-us"}, {"api", "app"}, {"web-p95", "web-p99"},
			{"internal", "external"}, {"checkout", "checkout-b"}, {"web-east", "web-west"}, {"queue-a-size", "queue-b-size"},
		},
	} {
		for _, pair := range pairs {
			if findings.IsSlip(pair[0], pair[1]) != slip || findings.IsSlip(pair[1], pair[0]) != slip {
				t.Errorf("%q: want %t", pair, slip)
			}
		}
	}
}
