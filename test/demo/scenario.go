package main

import (
	_ "embed"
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

// movingLoad rises and falls once every 45 seconds, so that a run of a minute
// has time to spare.
func movingLoad(start time.Time) fakedatadog.Series {
	const step = 5 * time.Second
	levels := []float64{160, 450, 900, 900, 720, 400, 160, 160, 160}
	return fakedatadog.Series{
		Value: func(at time.Time) float64 {
			return levels[int(max(0, at.Sub(start))/step)%len(levels)]
		},
		Newest: fakedatadog.Incomplete,
	}
}
