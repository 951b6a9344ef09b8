package main

import (
	_ "embed"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/fakedatadog"
)

// Each autoscaler has the name of its Deployment.
const (
	namespace = "default"
	wpaName   = "web"
	hpaName   = "worker"
)

//go:embed workloads.yaml.tmpl
var workloadsTemplate string

func workloads(o options) (string, error) {
	var manifest strings.Builder
	err := template.Must(template.New("workloads").Parse(workloadsTemplate)).Execute(&manifest, struct {
		Deployments      []string
		WPA, HPA, Metric string
		Low, High        float64
	}{[]string{wpaName, hpaName}, wpaName, hpaName, o.metricName(), o.low, o.high})
	return manifest.String(), err
}

// movingLoad has one surge every three minutes, since a fall takes two to settle.
// It has long been low at the start, so a run of a minute sees scales in both directions.
func movingLoad(start time.Time) fakedatadog.Series {
	const step, cycle = 5 * time.Second, 3 * time.Minute
	levels := slices.Repeat([]float64{160}, int(cycle/step))
	copy(levels[4:], []float64{450, 900, 900, 720, 400})
	return fakedatadog.Series{
		Value: func(at time.Time) float64 {
			return levels[int(max(0, at.Sub(start))/step)%len(levels)]
		},
		Newest: fakedatadog.Incomplete,
	}
}
