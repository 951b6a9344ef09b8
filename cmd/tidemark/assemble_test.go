package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tidemark-autoscaler/tidemark/internal/ha/leader"
	"github.com/tidemark-autoscaler/tidemark/internal/ha/writegate"
)

func TestWritesWaitForTheLeaseOnlyWhereThereIsOne(t *testing.T) {
	cluster := httptest.NewServer(http.NotFoundHandler())
	defer cluster.Close()
	for leaderElect, want := range map[bool]writegate.Verdict{true: writegate.NotLeader, false: writegate.Allowed} {
		gate := writegate.NewGate(nil, false, labels.Everything())
		election, config, err := elect(&options{leaderElect: leaderElect, cluster: &rest.Config{Host: cluster.URL}, namespace: "tidemark"}, gate.SetLeading)
		if err != nil {
			t.Fatal(err)
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		election(ended)
		err = kubernetes.NewForConfigOrDie(config).CoreV1().Pods("shop").Delete(t.Context(), "web", metav1.DeleteOptions{})
		if verdict := gate.Check("shop"); verdict != want || errors.Is(err, leader.ErrNotLeading) != leaderElect {
			t.Errorf("--leader-elect=%v: the gate says %v, and a write got %v", leaderElect, verdict, err)
		}
	}
}
