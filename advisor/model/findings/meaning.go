package findings

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// What a query measures is told from its names, so each test here is narrow: a
// query that it does not know gets no finding.

// podMetrics start the names of metrics that have a series for each pod or container.
var podMetrics = []string{
	"kubernetes.cpu.", "kubernetes.memory.", "kubernetes.network.", "kubernetes.io.", "container.", "containerd.", "docker.cpu.", "docker.mem.",
	"jvm.", "runtime.", "nginx.net.", "php_fpm.", "puma.", "gunicorn.", "tomcat.",
}

// workloadTags are those that the Agent sets to the name of the workload that reports a metric.
var workloadTags = []string{"kube_deployment", "kube_stateful_set", "kube_replica_set", "kube_argo_rollout"}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// snakeCase writes a name such as shop.queueLength as shop_queue_length.
func snakeCase(name string) string {
	var previous rune
	var snake strings.Builder
	for _, char := range strings.ReplaceAll(name, ".", "_") {
		if unicode.IsUpper(char) && unicode.IsLower(previous) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(char))
		previous = char
	}
	return snake.String()
}

// hasWord reports whether one of some words is among those that make up a name.
func hasWord(name string, words ...string) bool {
	for word := range strings.FieldsFuncSeq(name, func(char rune) bool { return char == '.' || char == '_' || char == '-' }) {
		if slices.Contains(words, word) {
			return true
		}
	}
	return false
}

// unwrapped strips the parentheses and functions that keep a value's meaning and unit.
func unwrapped(n *query.Node) *query.Node {
	for n.Calls("", "default_zero", "default", "abs", "ceil", "floor", "round", "clamp_min", "clamp_max", "moving_rollup", "exclude_null", "timeshift", "autosmooth") ||
		n.Kind == query.Call && len(n.Args) == 1 && hasPrefix(n.Name, "ewma_", "median_") {
		n = n.Args[0]
	}
	return n
}

// measures reports whether a query is a multiple of what a test accepts, or a sum of such.
func measures(n *query.Node, test func(*query.Node) bool) bool {
	if n == nil {
		return false
	}
	if n = unwrapped(n); n.Kind != query.Operation {
		return n.Kind != query.Other && test(n)
	}
	switch left, right := n.Args[0], n.Args[1]; {
	case n.Name != "-" && isConstant(right):
		return measures(left, test)
	case n.Name == "*" && isConstant(left):
		return measures(right, test)
	case n.Name == "+":
		return measures(left, test) && measures(right, test)
	}
	return test(n)
}

func isConstant(n *query.Node) bool {
	return !n.Contains(func(part *query.Node) bool { return part.Kind == query.Metric || part.Kind == query.Other })
}

func isPodUsage(n *query.Node) bool {
	return slices.Contains([]string{"kubernetes.cpu.usage.total", "kubernetes.memory.usage", "kubernetes.memory.working_set", "kubernetes.memory.rss"}, n.Name)
}

func isUsageTotal(n *query.Node) bool { return n.Aggregator == "sum" && isPodUsage(n) }

// isTrafficTotal is true of a sum of the requests that arrive, which is the same however many pods answer them.
func isTrafficTotal(n *query.Node) bool {
	if n.Calls("per_second", "per_minute", "throughput") {
		n = unwrapped(n.Args[0])
	}
	if n.Aggregator != "sum" {
		return false
	}
	named := strings.Contains(n.Name, ".request_per_s") || strings.Contains(n.Name, ".requests_per_s") ||
		hasSuffix(n.Name, ".hits", ".requests", ".request_count", ".requests.count", ".requests_count", ".requests.total", ".requests_total", ".requests.rate", ".requests_rate")
	// These do fall when pods are added.
	symptoms := []string{"pending", "queue", "wait", "active", "flight", "error", "fail", "reject", "drop", "throttl", "slow", "status", "code", "5xx"}
	telling := n.Name
	for _, tag := range n.Tags() {
		if tag.Key != "service" && !hasPrefix(tag.Key, "kube_") { // a workload may have any name
			telling += " " + tag.Key + ":" + strings.Join(tag.Values, ",")
		}
	}
	return named && !slices.ContainsFunc(symptoms, func(symptom string) bool { return strings.Contains(telling, symptom) })
}

// isQueue is true of the work that waits in a broker. A queue within each pod does shorten as pods are added.
func isQueue(n *query.Node) bool {
	if n.Kind != query.Metric {
		return false
	}
	name := snakeCase(n.Name)
	// A tag such as queue: or queuename: says as much as a word of the name.
	tagged := func(word string) bool {
		return strings.Contains(n.Filter, word) && slices.ContainsFunc(n.Tags(), func(tag query.Tag) bool { return strings.Contains(tag.Key, word) })
	}
	ofQueue := tagged("queue") || hasWord(name, "queue", "queues", "sqs", "servicebus", "pubsub", "topic", "consumer", "outbox", "resque", "sidekiq", "celery", "bullmq", "job", "jobs", "tasks", "message", "messages")
	named := ofQueue && hasWord(name, "size", "length", "len", "depth", "visible", "ready", "pending", "waiting", "queued", "enqueued", "outstanding", "undelivered", "unacked", "unacknowledged") ||
		hasWord(name, "lag") && (tagged("topic") || hasWord(name, "consumer", "consumergroup", "offset", "kafka")) ||
		hasWord(name, "backlog", "queuesize", "queuelength", "queuedepth") ||
		hasSuffix(name, "queue_messages", "queue_count", "queue_items", "queue_message_count") || strings.Contains(name, "active_messages") || name == "redis_key_length"
	ofOneItem := hasWord(name, "message", "job") && hasWord(name, "size", "length", "len") && !hasSuffix(name, "queue_size", "queue_length", "queue_len")
	return named && !ofOneItem && !isTime(n) && !hasPrefix(n.Name, podMetrics...) &&
		!hasWord(name, "rate", "bytes", "percent", "utilization", "per", "batch", "executor", "pool", "workers", "listen", "request", "requests", "backend", "surge", "disk", "volume", "system") &&
		!slices.ContainsFunc(n.Methods, func(m query.Method) bool { return hasPrefix(m.Name, "as_") })
}

func isTime(n *query.Node) bool {
	return hasWord(snakeCase(n.Name), "latency", "duration", "age", "time", "seconds", "ms")
}

// total names what a query measures, if more pods do not lower that.
func (s Source) total(target Target) string {
	switch {
	case measures(s.Tree, isUsageTotal):
		return "a sum of what all pods use, which more pods do not lower"
	case measures(s.Tree, isTrafficTotal):
		return "a sum of requests, which more pods do not lower"
	case measures(s.Tree, func(n *query.Node) bool { return isQueue(n) && (n.Aggregator == "sum" || reporter(n) != target.Name) }):
		return "the length of a queue, by which every scale multiplies the replicas again until it drains"
	}
	return ""
}

// reporter is the workload to whose pods a metric is narrowed, or "".
func reporter(n *query.Node) string {
	if strings.Contains(n.Filter, "kube_") {
		tags := n.Tags()
		for _, key := range workloadTags {
			if name := query.Only(tags, key); name != "" {
				return name
			}
		}
	}
	return ""
}

// isMean reports whether a query's value is already that of one pod or one request.
func (s Source) isMean(target Target) bool {
	ofPods := func(n *query.Node) bool {
		if n.Kind != query.Metric || hasPrefix(n.Name, "kubernetes_state.") {
			return false
		}
		if workload := reporter(n); workload != "" { // every pod may report the same total of a queue
			return workload == target.Name && !isQueue(n)
		}
		return hasPrefix(n.Name, podMetrics...)
	}
	countsPods := func(n *query.Node) bool {
		if n.Calls("count_nonzero", "count_not_null") {
			return n.Args[0].OpenGroup() == "pod_name"
		}
		return n.Name == "kubernetes.pods.running" || hasPrefix(n.Name, "kubernetes_state.") && hasWord(n.Name, "replicas", "pod")
	}
	isSum := func(n *query.Node) bool { return n.Aggregator == "sum" || strings.HasPrefix(n.Aggregator, "count") }
	return measures(s.Tree, func(n *query.Node) bool {
		if n.Kind == query.Operation {
			// A sum over what one pod can carry is a count of pods, which is meant to be divided.
			isShare := measures(n.Args[0], ofPods) && measures(n.Args[1], ofPods) && (!measures(n.Args[0], isSum) || measures(n.Args[1], isSum))
			return n.Name == "/" && (isShare || measures(n.Args[1], countsPods))
		}
		name := snakeCase(n.Name)
		named := hasWord(name, "latency", "duration", "utilization", "percent") || strings.Contains(name, "response_time") || hasSuffix(name, "_per_pod", "_per_replica", "_per_target")
		return n.Kind == query.Metric && !isSum(n) && (named || ofPods(n) || strings.HasPrefix(n.Aggregator, "p"))
	})
}
