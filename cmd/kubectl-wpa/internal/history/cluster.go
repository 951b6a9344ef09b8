package history

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
)

// agentsClusterName is the one that Datadog's Cluster Agent is given, or "" if that cannot be seen.
func agentsClusterName(ctx context.Context, cluster plugin.Cluster) string {
	names := sets.New[string]()
	for _, agent := range setup.FindNeighbours(inspect.List[setup.Deployment](ctx, cluster.Client.Resource(setup.Deployments), metav1.ListOptions{}).Items).ClusterAgents {
		names.Insert(agent.Container.Variable("DD_CLUSTER_NAME"))
	}
	// The Agent may respell a name with an underscore in its tag, and Kubernetes expands $(NAME).
	if name, _ := names.PopAny(); names.Len() == 0 && !strings.ContainsAny(name, "_$") {
		return name
	}
	return ""
}
