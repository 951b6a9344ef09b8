package main

import "testing"

func TestLint(t *testing.T) {
	const warned = `{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: jobs}, spec: {query: "sum:jobs{*} by {queue}"}}`
	const escapes = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: "\e[2J\u009b\u202e\n"}, "\a": 1}`
	term := newTerminal(t)
	term.run("lint -f testdata/mistakes.yaml absent.yaml -n shop")
	term.pipe(warned, "lint -f -")
	term.pipe(warned, "lint -f - --strict -o yaml")
	term.pipe(escapes, "lint -f -")
	term.pipe(escapes, "lint -f - -o json")
	term.pipe(`{"apiVersion": "v1", "kind": "Pod"}`, "lint -f - -o json")
	term.pipe("# nothing", "lint -f -")
	term.run("lint")
}

func TestLintInCI(t *testing.T) {
	const rendered = `---
# Source: shop/charts/mail queue/templates/metric.yaml
{apiVersion: datadoghq.com/v1alpha1, kind: DatadogMetric, metadata: {name: jobs}, spec: {query: "sum:jobs{env:[[env]]}"}}
---
# Source: shop/templates/waived.yaml
apiVersion: datadoghq.com/v1alpha1
kind: DatadogMetric
metadata: {name: waived, annotations: {tidemark.dev/waive: "SeveralSeries, UpperCaseTags"}}
spec: {query: "sum:jobs{env:Prod} by {queue}"}
---
# Source: shop/templates/broken.yaml
kind: [`
	term := newTerminal(t)
	term.pipe(rendered, "lint -f -")
	term.pipe(rendered, "lint -f - --chart-dir ./deploy/chart/")
	term.pipe("# Source: a/templates/p.yaml\n{apiVersion: v1, kind: Pod}\n---\n# Source: b/templates/p.yaml\n{apiVersion: v1, kind: Pod}", "lint -f - --chart-dir a")
	term.pipe(rendered, "lint -f - internal/lint/testdata/late-cloud-metric.yaml -o sarif")
	term.pipe(`{"apiVersion": "v1", "kind": "Pod"}`, "lint -f - -o sarif")
	term.run("lint -f - -o xml")
}
