package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

const cpuHPA = `apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {apiVersion: extensions/v1beta1, kind: Deployment, name: web}, maxReplicas: 10, targetCPUUtilizationPercentage: 70}
`

func TestConvert(t *testing.T) {
	term := newTerminalOn(t, "convertible.yaml")
	term.run("convert hpa/api")
	term.pipe(cpuHPA, "convert -f - --requests cpu=250m -o json")
	term.run("convert --help")
}

// The HPA's 70% is of both containers' requests, which makes 700m.
func TestConvertCountsAnInjectedSidecar(t *testing.T) {
	term := newTerminalOn(t)
	const app = "{name: app, resources: {requests: {cpu: 600m}}}"
	term.put(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop},
  spec: {selector: {matchLabels: {app: web}}, template: {spec: {containers: [`+app+`]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: shop, labels: {app: web}, creationTimestamp: "2020-01-01T00:00:00Z"},
  spec: {containers: [`+app+`, {name: mesh, resources: {requests: {cpu: 400m}}}]},
  status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-01T00:01:00Z"}]}}`)
	term.pipe(cpuHPA, "convert -f -")
	// A manifest has the request that is to come, and lacks the sidecar: 70% of 2 cores.
	term.pipe(cpuHPA+"---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: server, resources: {requests: {cpu: 1600m}}}]}}}}", "convert -f -")
}

func TestConvertRefusals(t *testing.T) {
	term := newTerminalOn(t, "convertible.yaml")
	term.run("convert")
	term.run("convert hpa.yaml")
	term.run("convert deploy/hpa.yaml")
	term.run("convert api --requests cpu=1e-999999999")
	term.run("convert api --requests cpu=500")
	term.run("convert api --requests memory=512m")
	term.pipe(cpuHPA, "convert -f -")
	term.pipe(cpuHPA+"---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app}]}}}}", "convert -f -")
	const sized = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{resources: {requests: {cpu: %d}}}]}}}}\n"
	term.pipe(cpuHPA+fmt.Sprintf(sized+sized, 4, 1), "convert -f -")
	term.pipe(`{apiVersion: autoscaling/v2beta1, kind: HorizontalPodAutoscaler, metadata: {name: chat}, spec: {scaleTargetRef: {kind: Room, name: chat}, maxReplicas: 3,
  metrics: [{type: Pods, pods: {metricName: "open\e[2J", targetAverageValue: 5}}]}}`, "convert -f -")
	term.run("convert -f internal/lint/testdata/convert-keeps-bad-kind.yaml")
	term.run("convert -f internal/lint/testdata/convert-quoted-number.yaml")
	term.pipe("{apiVersion: v1, kind: Service, metadata: {name: web}}", "convert -f -")
}

func TestConvertedSamplesPassLint(t *testing.T) {
	noCluster := func() (plugin.Cluster, error) { return plugin.Cluster{}, os.ErrNotExist }
	for _, file := range append(shareddata.Glob(t, "manifests/hpa-*"), "testdata/convertible.yaml") {
		streams, _, out, errOut := genericiooptions.NewTestIOStreams()
		status := run(plugin.Environment{IOStreams: streams, Connect: noCluster, Clock: clock.RealClock{}}, genericclioptions.NewConfigFlags(false), []string{"convert", "-f", file})
		// A WPA could no more use a colon in a selector than the HPA can.
		if unusable := strings.HasSuffix(file, "every-field.json") || strings.HasSuffix(file, "colon-in-tag-value.yaml"); (status != 0) != unusable {
			t.Errorf("%s: the exit status is %d: %s", file, status, errOut)
		}
		text, err := os.ReadFile(file)
		must(t, err)
		inherited := lintCodes(t, text)
		for code, message := range lintCodes(t, out.Bytes()) {
			if inherited[code] == "" {
				t.Errorf("%s: converting brought in %s: %s", file, code, message)
			}
		}
	}
}

func lintCodes(t *testing.T, text []byte) map[string]string {
	documents, err := manifest.Read("input", bytes.NewReader(text))
	must(t, err)
	messages := map[string]string{}
	for _, finding := range lint.Check(documents, nil, "", time.Time{}).Findings {
		messages[finding.Code] = finding.Message
	}
	return messages
}
