package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

const chartFiles = "../../manifests/chart/files/"

// seriesUse is a series that a dashboard reads.
type seriesUse struct {
	name string
	// labels are each a name, or name=value where the dashboard asks for one value.
	labels []string
	// asCounter is true if the dashboard takes its rate or increase.
	asCounter bool
}

type families map[string]*dto.MetricFamily

func (f families) check(uses []seriesUse) (problems error) {
	for _, use := range uses {
		family := f[use.name]
		hasLabels := func(metric *dto.Metric) bool {
			return !slices.ContainsFunc(use.labels, func(label string) bool {
				return !slices.ContainsFunc(metric.GetLabel(), func(pair *dto.LabelPair) bool {
					return label == pair.GetName() || label == pair.GetName()+"="+pair.GetValue()
				})
			})
		}
		switch {
		case !slices.ContainsFunc(family.GetMetric(), hasLabels):
			problems = errors.Join(problems, fmt.Errorf("there is no series %s with the labels %v", use.name, use.labels))
		case use.asCounter != (family.GetType() == dto.MetricType_COUNTER):
			problems = errors.Join(problems, fmt.Errorf("%s is a %s, and is not read as one", use.name, family.GetType()))
		}
	}
	return problems
}

func TestDashboardsReadOnlySeriesThatExist(t *testing.T) {
	restartTidemark(t, stack.Settings{Flags: []string{"--leader-elect"}}) // for the series of the Lease
	// Some series exist only while there is such an object.
	web := newAutoscaled(t, newNamespace(t), "web", 2).start("")
	web.policy(`predictive: {mode: Advise, capacityPerReplica: "16", startup: 2m}`)
	pool := nodePool{t, web.namespace}
	pool.workload("DaemonSet", "agent", "", 1)
	pool.addNode("a")
	pool.provide("")
	eventually(t, providerServes(t, servedMetricPath(web.namespace, web.metric(), ""), "150"))

	grafana, datadog := grafanaUses(t), datadogUses(t)
	eventually(t, func() error {
		text, err := cluster.Tidemark.Get(t.Context(), "/metrics")
		if err != nil {
			return err
		}
		parser := expfmt.NewTextParser(model.LegacyValidation)
		exposed, err := parser.TextToMetricFamilies(strings.NewReader(text))
		must(t, err)
		return errors.Join(families(exposed).check(grafana), asDatadogNamesThem(t, exposed).check(datadog))
	})
	kubectl(t, "delete", "capacityprovider", pool.name)
}

func readDashboard(t *testing.T, name string, into any) {
	text, err := os.ReadFile(chartFiles + name)
	must(t, err)
	must(t, json.Unmarshal(text, into))
}

var (
	promSelector = regexp.MustCompile(`(rate\(|increase\()?(\w+)\{(.*?)\}`)
	promMatcher  = regexp.MustCompile(`(\w+)=~?"(.*?)"`)
	// The labels that a query groups by, that a variable lists, or that a legend shows.
	promLabels = regexp.MustCompile(`by \((.*?)\)|^label_values\(.*, (\w+)\)|\{\{(\w+)\}\}`)
	// What is left of a query without its selectors and labels. Any other word would be a series that goes unchecked.
	promRest = regexp.MustCompile(`^(\W|\d|max|min|sum|topk|bool|__rate_interval|label_values)*$`)
)

func grafanaUses(t *testing.T) (uses []seriesUse) {
	type target struct{ Expr, LegendFormat string }
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []target }
	}
	readDashboard(t, "grafana-dashboard.json", &dashboard)
	var targets []target
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			targets = append(targets, target{Expr: variable.Query})
		}
	}
	for _, panel := range dashboard.Panels {
		targets = append(targets, panel.Targets...)
	}
	for _, target := range targets {
		if rest := promLabels.ReplaceAllString(promSelector.ReplaceAllString(target.Expr, ""), ""); !promRest.MatchString(rest) {
			t.Errorf("cannot check %s in %s; give each series a selector", rest, target.Expr)
		}
		var shown []string
		for _, match := range append(promLabels.FindAllStringSubmatch(target.Expr, -1), promLabels.FindAllStringSubmatch(target.LegendFormat, -1)...) {
			shown = append(shown, strings.Split(match[1]+match[2]+match[3], ", ")...)
		}
		for _, selector := range promSelector.FindAllStringSubmatch(target.Expr, -1) {
			labels := slices.Clone(shown)
			for _, matcher := range promMatcher.FindAllStringSubmatch(selector[3], -1) {
				label, _, _ := strings.Cut(matcher[1]+"="+matcher[2], "=$")
				labels = append(labels, label)
			}
			// Prometheus adds the job.
			uses = append(uses, seriesUse{selector[2], slices.DeleteFunc(labels, func(label string) bool { return label == "job" }), selector[1] != ""})
		}
	}
	if len(uses) == 0 {
		t.Fatal("found no query in the Grafana dashboard")
	}
	return uses
}

var datadogQuery = regexp.MustCompile(`^\w+:([\w.]+)\{(.*?)\}(?: by \{(.*?)\})?(\.as_rate\(\)|\.as_count\(\))?$`)

func datadogUses(t *testing.T) (uses []seriesUse) {
	type widget struct {
		Definition struct {
			Widgets  []widget
			Requests []struct{ Queries []struct{ Query string } }
		}
	}
	var dashboard struct {
		Variables []struct{ Name, Prefix string } `json:"template_variables"`
		Widgets   []widget
	}
	readDashboard(t, "datadog-dashboard.json", &dashboard)
	replacements := []string{":", "="}
	for _, variable := range dashboard.Variables {
		replacements = append(replacements, "$"+variable.Name+",", variable.Prefix+",")
	}
	asLabels := strings.NewReplacer(replacements...)
	for widgets := dashboard.Widgets; len(widgets) > 0; widgets = append(widgets[1:], widgets[0].Definition.Widgets...) {
		for _, request := range widgets[0].Definition.Requests {
			for _, query := range request.Queries {
				parts := datadogQuery.FindStringSubmatch(query.Query)
				if parts == nil {
					t.Fatalf("cannot check %s", query.Query)
				}
				labels := strings.Split(asLabels.Replace(parts[2]+","+parts[3]), ",")
				// The agent adds the cluster's name.
				uses = append(uses, seriesUse{parts[1], slices.DeleteFunc(labels, func(label string) bool { return label == "" || label == "kube_cluster_name" }), parts[4] != ""})
			}
		}
	}
	if len(uses) == 0 {
		t.Fatal("found no query in the Datadog dashboard")
	}
	return uses
}

// asDatadogNamesThem returns the gauges and counters that the chart's OpenMetrics check sends.
// The agent drops a counter's _total before it looks for the name in the check's list.
func asDatadogNamesThem(t *testing.T, exposed families) families {
	var check struct {
		OpenMetrics struct {
			Instances []struct {
				Namespace string
				Metrics   []string
			}
		}
	}
	text, err := os.ReadFile(chartFiles + "datadog-check.yaml")
	must(t, err)
	must(t, yaml.Unmarshal(text, &check))
	instance := check.OpenMetrics.Instances[0]
	listed := regexp.MustCompile("^(" + strings.Join(instance.Metrics, "|") + ")$")
	sent := families{}
	for name, family := range exposed {
		switch counted := strings.TrimSuffix(name, "_total"); {
		case family.GetType() == dto.MetricType_COUNTER && listed.MatchString(counted):
			sent[instance.Namespace+"."+counted+".count"] = family
		case family.GetType() == dto.MetricType_GAUGE && listed.MatchString(name):
			sent[instance.Namespace+"."+name] = family
		}
	}
	return sent
}
