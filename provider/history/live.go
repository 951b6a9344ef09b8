package history

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LiveCPU returns the query of a workload's present CPU, which continues its history. It has a series for each cluster.
func (c *Client) LiveCPU(workload Workload) (string, error) {
	if err := workload.Check(); err != nil {
		return "", err
	}
	filter, err := c.filter(workload.Namespace, metav1.LabelSelectorRequirement{
		Key: kinds[workload.Kind].tag, Operator: metav1.LabelSelectorOpIn, Values: []string{workload.Name},
	})
	return fmt.Sprintf("sum:%s{%s} by {%s}.fill(null).rollup(avg, 30).weighted()", measures[CPU].metric, filter, clusterTag), err
}

// Nanocores is how many of LiveCPU's units make a core.
const Nanocores = 1e9
