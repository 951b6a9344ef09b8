package history

import (
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

const (
	clusterTag   = "kube_cluster_name"
	clusterIDTag = "orch_cluster_id"
)

// Cluster picks one cluster's series, since workloads in others have the same names.
type Cluster struct {
	// Name is its kube_cluster_name, or empty if its Agents know none.
	Name string
	// ID is its orch_cluster_id, and is set only where another cluster has had Name at the same time.
	ID string
}

// ClusterNamed takes a name as a user gives it. N/A is the cluster without one, as Datadog shows it.
func ClusterNamed(name string) Cluster {
	if strings.EqualFold(name, untagged) {
		return Cluster{}
	}
	return Cluster{Name: strings.ToLower(name)}
}

// filter keeps to the cluster, and to a namespace if one is given.
func (c Cluster) filter(namespace string, requirements ...metav1.LabelSelectorRequirement) (string, error) {
	if c.Name == "" {
		requirements = append(requirements, metav1.LabelSelectorRequirement{Key: clusterTag, Operator: metav1.LabelSelectorOpDoesNotExist})
	}
	for tag, value := range map[string]string{clusterTag: c.Name, clusterIDTag: c.ID, namespaceTag: namespace} {
		if value != "" {
			requirements = append(requirements, oneOf(tag, value))
		}
	}
	filter, err := query.Filter(&metav1.LabelSelector{MatchExpressions: requirements})
	if err != nil {
		return "", errors.New("the cluster's name is not a Datadog tag value; set --cluster-name to that of the tag " + clusterTag)
	}
	return filter, nil
}

func oneOf(tag string, values ...string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: tag, Operator: metav1.LabelSelectorOpIn, Values: values}
}
