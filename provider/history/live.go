package history

import "fmt"

// LiveCPU returns the query of a workload's present CPU, which continues its history. Its one group is the workload.
func (c Cluster) LiveCPU(workload Workload) (string, error) {
	if err := workload.Check(); err != nil {
		return "", err
	}
	tag := kinds[workload.Kind].tag
	filter, err := c.filter(workload.Namespace, oneOf(tag, workload.Name))
	return fmt.Sprintf("sum:%s{%s} by {%s}.fill(null).rollup(avg, 30).weighted()", measures[CPU].metric, filter, tag), err
}

// Nanocores is how many of LiveCPU's units make a core.
const Nanocores = 1e9
