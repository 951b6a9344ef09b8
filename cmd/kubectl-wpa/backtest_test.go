package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

const (
	replayWPA     = " -f testdata/replay/wpa.yaml"
	replayHPA     = " -f testdata/replay/hpa.yaml"
	replayRules   = " --capacity 100 --startup 3m"
	replayMorning = " --trace testdata/replay/morning.csv" + replayRules
	replayPerPod  = " --trace testdata/replay/per-pod.csv --time-zone Europe/Paris" + replayRules
)

// oneLineWPA keeps transcripts short.
func oneLineWPA(name, fields string) string {
	return "{apiVersion: datadoghq.com/v1alpha1, kind: WatermarkPodAutoscaler, metadata: {name: " + name + ", namespace: shop}, spec: {" + fields +
		"scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9, metrics: [{type: External, external: {metricName: web.requests, highWatermark: 80}}]}}"
}

func TestBacktest(t *testing.T) {
	term := newTerminalOn(t)
	term.run("backtest" + replayWPA + replayHPA + replayMorning)
	term.run("backtest" + replayWPA + replayMorning + " --lag 90s --warmup 0 -o json")
	term.run("backtest" + replayWPA + replayPerPod + " -o csv")
	term.run("backtest --help")
}

func TestBacktestPerReplica(t *testing.T) {
	term := newTerminalOn(t)
	absolute := oneLineWPA("web", "")
	term.pipe(oneLineWPA("web", "algorithm: Average, "), "backtest -f -"+replayMorning)
	term.pipe(absolute, "backtest -f -"+replayPerPod+" -o csv")
	term.pipe(absolute, "backtest -f -"+replayPerPod+" --total -o csv")
	term.pipe(absolute, "backtest -f -"+replayWPA+replayPerPod)
	term.pipe(absolute, "backtest -f -"+replayWPA+replayPerPod+" --replicas-column replicas -o csv")
	term.pipe("2027-03-01T08:00:00Z,2\n2027-03-01T08:02:00Z,3\n", "backtest"+replayWPA+replayPerPod+" --replicas - -o csv")
	term.pipe("2026-03-01T08:00:00Z,2\n", "backtest"+replayWPA+replayPerPod+" --replicas -")
}

func TestBacktestLive(t *testing.T) {
	term, datadog := newShop(t)
	datadog.Set("web.requests", 60)
	term.put(t, oneLineWPA("web", "algorithm: average, dryRun: true, ")+"\n---\n"+oneLineWPA("latency", "")+`
---
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata: {name: web, namespace: shop}
spec:
  schedules: [{name: office, start: "1 9 * * *", duration: 1h, timeZone: Europe/Paris, minReplicas: 7}]
  predictive: {capacityPerReplica: "100", startup: 2m}
`)
	term.run("backtest web" + replayWPA + " --trace testdata/replay/per-pod.csv --time-zone Europe/Paris -o csv")
	term.run("backtest latency" + aDay + replayRules)
	term.run("backtest web --replicas-metric pods")
	term.run("backtest hpa:web" + replayRules)
	term.run("backtest watermarkpodautoscaler.datadoghq.com/latency" + aDay + replayRules)
	term.run("backtest testdata/replay/wpa.yaml" + replayMorning)
	term.forbid("list", "scalingpolicies", "shop")
	term.run("backtest web" + replayPerPod + " -o csv")
}

func TestBacktestSaysWhatItRead(t *testing.T) {
	term := newTerminalOn(t)
	const backtest = "backtest -o csv --time-zone UTC" + replayWPA + replayRules + " --trace "
	for _, file := range []string{
		"wrong-column-units.csv", "wrong-column-units.csv --column Checkout", "series-in-rows.csv", "series-in-rows.csv --series west", "datadog-reply.json",
	} {
		term.run(backtest + "internal/trace/testdata/" + file)
	}
	term.pipe("Time,Checkout,Value\n1805029200,640,7\n", backtest+"-")
	term.pipe(`[{"metric":{"__name__":"hits_total","job":"\u001b[2J"},"values":[[1805029200,"640"]]}]`, backtest+"-")
	term.pipe("query,group,time,value\nsum:hits{*}.as_count(),*,1805029200,640\nsum:hits{*}.as_count(),*,1805029220,660\n", backtest+"-")
}

func TestBacktestFlagsAgainstAPolicy(t *testing.T) {
	term := newTerminalOn(t)
	const policy = "{apiVersion: tidemark.dev/v1alpha1, kind: ScalingPolicy, metadata: {name: web}, spec: {predictive: {mode: Apply, capacityPerReplica: 700m, startup: 90s}}}"
	for _, flags := range []string{"", " --capacity 0.7 --startup 2m", " --capacity 100 --startup 3m"} {
		term.pipe(policy, "backtest -f -"+replayWPA+" --trace testdata/replay/per-pod.csv --time-zone UTC -o csv"+flags)
	}
}

func TestBacktestRefusals(t *testing.T) {
	term := newTerminalOn(t)
	term.run("backtest" + replayMorning)
	term.run("backtest" + replayWPA + replayRules)
	term.run("backtest" + replayWPA + " --trace testdata/replay/morning.csv")
	term.run("backtest" + replayWPA + " --trace testdata/replay/morning.csv --capacity 100")
	for _, flag := range []string{"--capacity 0", "--startup 3", "--lag 2h", "--warmup 1d", "--since 7d", "--column hits", "--decimal dot", "--time-zone Mars", "-o svg"} {
		term.run("backtest" + replayWPA + replayMorning + " " + flag)
	}
	term.pipe("time,hits\n01/02/2027 09:00,5\n", "backtest"+replayWPA+" --trace -"+replayRules)
	term.pipe(oneLineWPA("other", "minReplicas: 10, "), "backtest -f -"+replayWPA+replayPerPod+" -o csv")
}

// printed returns the output of a command that needs no cluster.
func printed(t *testing.T, input, line string) string {
	t.Helper()
	streams, in, out, errOut := genericiooptions.NewTestIOStreams()
	in.WriteString(input)
	if run(plugin.Environment{IOStreams: streams, Clock: clock.RealClock{}}, genericclioptions.NewConfigFlags(false), strings.Fields(line)) != 0 {
		t.Fatal(errOut)
	}
	return out.String()
}

func TestBacktestReadsItsOwnCSV(t *testing.T) {
	for _, history := range []string{replayMorning, replayPerPod} {
		first := printed(t, "", "backtest -o csv"+replayWPA+history)
		if second := printed(t, first, "backtest -o csv --trace -"+replayWPA+replayRules); second != first {
			t.Errorf("read back, it gives\n%s\nand not\n%s", second, first)
		}
	}
}

func TestBacktestKeepsNamesText(t *testing.T) {
	odd := oneLineWPA(`"=1+1,<b>\e[2J"`, "algorithm: average, ")
	for format, want := range map[string]string{"": `=1+1,<b>\x1b[2J`, "csv": `,"replicas =1+1,<b>\x1b[2J",`, "html": `=1&#43;1,&lt;b&gt;\x1b[2J`} {
		output := printed(t, odd, "backtest -f - --output="+format+replayWPA+replayMorning)
		if !strings.Contains(output, want) || strings.Contains(output, "\x1b") || (format == "html" && strings.Contains(output, "<b>")) {
			t.Errorf("-o %q should show the name as %s:\n%.2000s", format, want, output)
		}
	}
}

func TestBacktestCSVHasNoFormulaAfterASemicolon(t *testing.T) {
	output := printed(t, oneLineWPA(`"a;=1+1"`, "algorithm: average, "), "backtest -f - -o csv"+replayWPA+replayMorning)
	if header, _, _ := strings.Cut(output, "\n"); header != `timestamp,demand,replicas a\x3b=1+1,replicas web` {
		t.Error(header)
	}
}

func TestBacktestTellsOfRowsThatItMerges(t *testing.T) {
	output := printed(t, "1805029200,5\n1805029200,5\n1805029203,7\n1805029260,5\n1805029263,7\n", "backtest --trace -"+replayWPA+replayRules)
	for _, want := range []string{"are averaged (2 of them)", "are dropped (1 of them)"} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in\n%s", want, output)
		}
	}
}

func TestBacktestPrintsQuantitiesAsWritten(t *testing.T) {
	for high, capacity := range map[string]string{"350M": "470M", "1.5Gi": "2Gi", "500m": "750m", "0.5": "0.75"} {
		wpa := strings.Replace(oneLineWPA("web", "algorithm: average, "), "80", strconv.Quote(high), 1)
		output := printed(t, wpa, "backtest -f - --trace testdata/replay/morning.csv --startup 3m --capacity "+capacity)
		if !strings.Contains(output, "watermarks "+high+" to "+high+",") || !strings.Contains(output, "carries "+capacity+" ") {
			t.Errorf("no %s and %s in\n%s", high, capacity, output)
		}
	}
}

func TestBacktestPageKeepsOneMinuteOfOverloadInAMonth(t *testing.T) {
	var history strings.Builder
	start := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	for minute := range 30 * 24 * 60 {
		demand := 300
		if minute == 20*24*60+7 {
			demand = 2500
		}
		fmt.Fprintf(&history, "%d,%d\n", start.Unix()+60*int64(minute), demand)
	}
	page := printed(t, history.String(), "backtest -o html --trace -"+replayWPA+replayRules)
	for _, want := range []string{"2027-03-21 00:00 UTC: 1 of 60 min overloaded, peak 2.5k", "2027-03-21 00:07 UTC: 1 of 1 min overloaded"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	// ZgotmplZ is what html/template puts in place of a value that it rejects.
	if found := regexp.MustCompile(`https?:|<script|src=|href=|url\(|ZgotmplZ|NaN`).FindString(page); found != "" || len(page) > 50_000 {
		t.Errorf("the page holds %q, and has %d bytes", found, len(page))
	}
}

func TestBacktestReadsCPUInOneUnit(t *testing.T) {
	const hpa = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web},
  maxReplicas: 90, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]}}
---
`
	const wpa = `{apiVersion: datadoghq.com/v1alpha1, kind: WatermarkPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {kind: Deployment, name: web},
  maxReplicas: 90, algorithm: average, tolerance: "0.01", metrics: [{type: Resource, resource: {name: cpu, metricSelector: {}, lowWatermark: 270m, highWatermark: 300m}}]}}`
	cores := filepath.Join(t.TempDir(), "cores.csv")
	must(t, os.WriteFile(cores, []byte("2027-03-01T08:00:00Z,3\n2027-03-01T09:00:00Z,3\n"), 0o600))
	line := "backtest -f - --total --startup 1m -o csv --trace " + cores

	// 3 cores are 10 pods, at 60% of 500m as at 300m.
	if output := printed(t, hpa+wpa, line+" --capacity 500m --requests cpu=500m"); !strings.HasSuffix(output, ",3,10,10\n") {
		t.Errorf("the two differ:\n%s", output)
	}
	term := newTerminalOn(t)
	for _, flags := range []string{"--capacity 500m", "--capacity 100 --requests cpu=500m", "--capacity 500m --requests gpu=1"} {
		term.pipe(hpa+wpa, "backtest -f - --total --startup 1m --trace testdata/replay/morning.csv "+flags)
	}
}

func TestBacktestFollowsTheHighestOfSeveralMetrics(t *testing.T) {
	const line = "backtest -f testdata/replay/two-metrics.yaml --trace testdata/replay/two-metrics.csv --total --capacity 500m --startup 1m -o csv"
	term := newTerminalOn(t)
	term.run(line + " --requests cpu=500m")
	term.run(line + " --requests cpu=500m --until 2027-03-21T08:03:00Z")
	term.run(line)
}
