package demofleet

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/test/kubelet"
	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

// realisticNode holds the fleet at a few times its load, so that placement reports believable room.
const realisticNode = `{"status": {"allocatable": {"cpu": "192", "memory": "768Gi", "pods": "250"}}}`

// Stage sets up what the demo and the guides show: the fleet in the namespace shop, with live
// CPU usage. It changes the node and serves metrics.k8s.io, so the cluster must be the caller's own.
func Stage(ctx context.Context, cluster *stack.Stack) error {
	if _, err := cluster.Kube.CoreV1().Nodes().Patch(ctx, kubelet.NodeName, types.MergePatchType, []byte(realisticNode), metav1.PatchOptions{}, "status"); err != nil {
		return err
	}
	if err := cluster.ReportPods(ctx, ClusterName); err != nil {
		return err
	}
	now := time.Now()
	if err := cluster.ServeUsage(ctx, usage(now)); err != nil {
		return err
	}
	return Install(ctx, cluster.ControlPlane, cluster.Datadog, "shop", now)
}
