package provider

import (
	"bytes"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/provider/api/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

// load applies a file, and returns in order a metric for each DatadogMetric and
// the external metrics of each HPA. All are in use.
func (r *rig) load(path string) (metrics []Metric) {
	text, err := os.ReadFile(path)
	r.must(err)
	for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
			Spec     struct {
				Metrics []struct {
					External *struct {
						Metric autoscalingv2.MetricIdentifier
						// These two are autoscaling/v2beta1's.
						MetricName     string
						MetricSelector *metav1.LabelSelector
					}
				}
			}
		}
		r.must(yaml.Unmarshal(document, &object))
		if object.Kind == v1alpha1.Kind {
			metrics = append(metrics, r.use(r.putDocument(document)))
			continue
		}
		var needs Needs
		for _, metric := range object.Spec.Metrics {
			if external := metric.External; external != nil && external.MetricName != "" {
				needs.Metrics = append(needs.Metrics, Metric{namespace, external.MetricName, external.MetricSelector})
			} else if external != nil {
				needs.Metrics = append(needs.Metrics, Metric{namespace, external.Metric.Name, external.Metric.Selector})
			}
		}
		r.Track(hpa(object.Metadata.Name), needs)
		metrics = append(metrics, needs.Metrics...)
	}
	return metrics
}

func (r *rig) wantSent(want ...string) {
	r.t.Helper()
	var sent []string
	for _, request := range r.datadog.Requests() {
		sent = append(sent, request.Queries...)
	}
	slices.Sort(sent)
	if sent = slices.Compact(sent); !slices.Equal(sent, want) {
		r.t.Errorf("Datadog was sent %q, want %q", sent, want)
	}
}

func series(value float64, tags ...string) fakedatadog.Series {
	return fakedatadog.Series{Value: fakedatadog.Constant(value), Tags: tags}
}

// The first line of each file gives its quirk and the right outcome.
var manifestOutcomes = map[string]func(r *rig, path string){
	"ddm-camelcase-tag-value": func(r *rig, path string) {
		r.wantFailure(r.load(path)[1], ReasonNoData, "lower case", noSeries)
		r.wantSent("max:store.list.length{key:pendingPallets}")
	},
	"ddm-constant-formula": func(r *rig, path string) {
		const query = "100*(avg:vat.litres{site:east}.rollup(avg,60)/max:vat.litres{site:east}.rollup(avg,60))"
		restore := r.datadog.Fail(fakedatadog.Fault{Status: http.StatusOK, Body: `{"status":"ok","series":[{"pointlist":[[1000,null]]}]}`})
		metric := r.load(path)[0]
		r.wantFailure(metric, ReasonNoData, onlyNulls)
		restoreInfinite := r.datadog.Fail(fakedatadog.Fault{Status: http.StatusOK, Body: `{"status":"ok","series":[{"pointlist":[[1000,"Infinity"]]}]}`})
		if reading := r.wantFailure(metric, ReasonUnusableReply, "finite"); reading.Sample != nil {
			r.t.Errorf("infinity gave %+v", reading.Sample)
		}
		restore()
		restoreInfinite()
		r.datadog.Set(query, 80)
		r.wantValue(metric, 80)
		r.wantSent(query)
	},
	"ddm-delayed-cloud-count": func(r *rig, path string) {
		delay := func(lag time.Duration) {
			r.datadog.SetSeries("aws.applicationelb.request_count", fakedatadog.Series{Value: fakedatadog.Constant(900), Lag: lag, Newest: fakedatadog.Incomplete})
		}
		metric := r.load(path)[0]
		r.wantFailure(metric, ReasonNoData)
		delay(20 * time.Minute)
		r.wantFailure(metric, ReasonStale, outdatedResult, "set spec.maxAge to ")
		delay(8 * time.Minute)
		if sample := r.wantValue(metric, 900); sample.BucketWidth != 2*time.Minute {
			r.t.Errorf("got %+v", sample)
		}
		if first := r.datadog.Requests()[0]; first.To.Sub(first.From) != 780*time.Second {
			r.t.Errorf("the window is %s", first.To.Sub(first.From))
		}
	},
	"ddm-function-wrapped": func(r *rig, path string) {
		queries := []string{"default_zero(bins.waiting{lane:cold_store,site:east})", "per_second(sum:scanner.reads{service:scanner,zone:east-b}.rollup(max, 5))"}
		restore := r.datadog.Fail(fakedatadog.Outage())
		metrics := r.load(path)
		r.wantFailure(metrics[1], ReasonOutage)
		r.wantStatusCode(metrics[1], http.StatusInternalServerError)
		r.datadog.Set(queries[0], 0)
		r.datadog.Set(queries[1], 12)
		restore()
		r.wantValue(metrics[0], 12)
		r.wantValue(metrics[1], 0)
		r.wantSent(queries...)
	},
	"ddm-group-by-single-group": func(r *rig, path string) {
		const filtered = "kube_cluster_name:east-live" // a host can have a tag twice
		east := series(4, filtered)
		r.datadog.SetSeries("counter.line_length", east, series(5, "kube_cluster_name:b", filtered), series(6, "kube_cluster_name:c", filtered))
		metric := r.load(path)[0]
		r.wantFailure(metric, ReasonSeveralSeries, multipleSeries, "3 series")
		r.wantStatusCode(metric, http.StatusInternalServerError)
		r.datadog.SetSeries("counter.line_length", east)
		r.wantValue(metric, 4)
	},
	"ddm-ratio-mixed-rollups": func(r *rig, path string) {
		r.datadog.SetSeries("trace.gate.call.hits", fakedatadog.Series{Value: fakedatadog.Constant(2400), Newest: fakedatadog.Null})
		r.wantValue(r.load(path)[0], 2400)
	},
	"ddm-template-variables": func(r *rig, path string) {
		const expanded = "avg:gate.calls_per_s{kube_container_name:gate,kube_cluster_name:"
		r.datadog.Set(expanded+"east-live}", 1)
		r.datadog.Set(expanded+"west-live}", 2)
		metrics := r.load(path)
		r.wantFailure(r.use(r.put("key", `{query: "a{k:%%env_DD_API_KEY%%}"}`)), ReasonBadQuery, "not allowed")
		r.wantValue(metrics[0], 1)
		r.wantValue(metrics[1], 2)
		r.wantSent(expanded+"east-live}", expanded+"west-live}")

		r.datadog.Reject(expanded+"west-live}", "cannot parse "+expanded+"west-live}")
		reading := r.wantFailure(metrics[1], ReasonBadQuery, "cannot parse "+expanded+"%%env_SITE_CLUSTER%%}")
		if shown := reading.Query + reading.Failure.Message + r.scrape(); strings.Contains(shown, "west") {
			r.t.Errorf("a variable is shown expanded in %s", shown)
		}
	},
	"ddm-top-level-comma": func(r *rig, path string) {
		r.datadog.Set("gate.waiting", 1)
		r.datadog.Set("neighbour", 2)
		r.wantFailure(r.load(path)[0], ReasonBadQuery, "comma")
		r.wantValue(r.use(plain("neighbour")), 2)
		r.wantSent("avg:neighbour{*}.rollup(30)")
	},
	"ddm-unrendered-helm-placeholder": func(r *rig, path string) {
		r.datadog.Set("mill.threads.active", 9)
		metrics := r.load(path)
		r.wantFailure(metrics[0], ReasonBadQuery, "placeholder")
		r.wantValue(metrics[1], 9)
		r.wantSent("avg:mill.threads.active{kube_app:mill,site:east}.rollup(30)")
	},
	"hpa-colon-in-tag-value": func(r *rig, path string) {
		r.wantFailure(r.load(path)[0], ReasonInvalidMetric, "DatadogMetric with the query avg:store.list.length{key:jobs:print:ready}.rollup(30)")
	},
	"hpa-rate-as-count-fast-policy": func(r *rig, path string) {
		const query = "belt.items.handoff.rate{stage:live,belt_name:intake.main.fast}.as_count()"
		r.datadog.SetSeries(query, fakedatadog.Series{Value: fakedatadog.Constant(150), Interval: 10 * time.Second})
		if sample := r.wantValue(r.load(path)[1], 150); sample.BucketWidth != 10*time.Second {
			r.t.Errorf("got %+v", sample)
		}
		r.wantSent(query)
	},
	"hpa-two-sharing-one-metric": func(r *rig, path string) {
		r.datadog.Set("Till.Sales.Rate", 18)
		for _, metric := range r.load(path) {
			r.wantValue(metric, 18)
		}
		for _, request := range r.datadog.Requests() {
			if !slices.Equal(request.Queries, []string{"avg:Till.Sales.Rate{*}.rollup(30)"}) {
				r.t.Errorf("Datadog was sent %q", request.Queries)
			}
		}
	},
	"hpa-v2beta1-null-selector": func(r *rig, path string) {
		r.datadog.Set("avg:mailer.daily_allowance{*}.rollup(30)", math.MaxInt32)
		r.wantValue(r.load(path)[0], math.MaxInt32)
	},
}

func TestManifests(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(paths) != len(manifestOutcomes) {
		t.Fatalf("%d files for %d outcomes: %v", len(paths), len(manifestOutcomes), err)
	}
	for name, check := range manifestOutcomes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(newRig(t, "--cluster-name=east-live", "--allow-env=SITE_CLUSTER"), "testdata/"+name+".yaml")
		})
	}
}

func TestHPAWithEveryFieldSetToNonsense(t *testing.T) {
	path := shareddata.Path(t, "manifests/hpa-v2beta2-every-field.json")
	r := newRig(t)
	r.wantFailure(r.load(path)[0], ReasonInvalidMetric, "not a Datadog metric name")
}
