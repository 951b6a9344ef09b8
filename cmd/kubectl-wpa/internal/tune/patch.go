package tune

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// settings are the fields that are tuned. Quantities are strings, as the CRD takes no decimal numbers.
type settings struct {
	LowWatermark  string `json:"lowWatermark"`
	HighWatermark string `json:"highWatermark"`
	pace
}

type pace struct {
	Tolerance       string `json:"tolerance"`
	Converge        string `json:"convergeTowardsWatermark"`
	UpLimitFactor   string `json:"scaleUpLimitFactor"`
	UpWindow        int    `json:"upscaleForbiddenWindowSeconds"`
	UpDelay         int    `json:"upscaleDelayAboveWatermarkSeconds"`
	DownLimitFactor string `json:"scaleDownLimitFactor"`
	DownWindow      int    `json:"downscaleForbiddenWindowSeconds"`
	DownDelay       int    `json:"downscaleDelayBelowWatermarkSeconds"`
}

func settingsOf(c replay.Candidate) settings {
	quantity := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	seconds := func(d time.Duration) int { return int(d / time.Second) }
	return settings{quantity(c.Low), quantity(c.High), pace{
		quantity(c.Tolerance), c.ConvergeTowards(),
		quantity(c.Up.LimitPercent), seconds(c.Up.Window), seconds(c.Up.Delay),
		quantity(c.Down.LimitPercent), seconds(c.Down.Window), seconds(c.Down.Delay),
	}}
}

type field struct{ name, value string }

func (s settings) fields() []field {
	return []field{
		{"lowWatermark", s.LowWatermark}, {"highWatermark", s.HighWatermark}, {"tolerance", s.Tolerance},
		{"convergeTowardsWatermark", cmp.Or(s.Converge, "-")},
		{"scaleUpLimitFactor", s.UpLimitFactor},
		{"upscaleForbiddenWindowSeconds", strconv.Itoa(s.UpWindow)}, {"upscaleDelayAboveWatermarkSeconds", strconv.Itoa(s.UpDelay)},
		{"scaleDownLimitFactor", s.DownLimitFactor},
		{"downscaleForbiddenWindowSeconds", strconv.Itoa(s.DownWindow)}, {"downscaleDelayBelowWatermarkSeconds", strconv.Itoa(s.DownDelay)},
	}
}

// patch is a JSON merge patch. That replaces a list whole, so it repeats the metric.
type patch struct {
	Spec struct {
		Metrics []map[string]any `json:"metrics"`
		pace
	} `json:"spec"`
}

func newPatch(wpa *unstructured.Unstructured, tuned settings) (*patch, error) {
	// The WPA has been compiled, so it has just one metric. This copies it.
	metrics, _, err := unstructured.NestedSlice(wpa.Object, "spec", "metrics")
	if err != nil {
		return nil, err
	}
	metric, _ := metrics[0].(map[string]any)
	source := "external"
	if metric["type"] == string(wpav1alpha1.ResourceMetricSourceType) {
		source = "resource"
	}
	for _, watermark := range tuned.fields()[:2] {
		if err := unstructured.SetNestedField(metric, watermark.value, source, watermark.name); err != nil {
			return nil, err
		}
	}
	p := &patch{}
	p.Spec.Metrics, p.Spec.pace = []map[string]any{metric}, tuned.pace
	return p, nil
}

// WriteText prints the patch on one line.
func (p *patch) WriteText(out io.Writer) error { return json.NewEncoder(out).Encode(p) }

// command returns the kubectl command that applies the patch.
func (p *patch) command(wpa *unstructured.Unstructured) (string, error) {
	var text strings.Builder
	err := p.WriteText(&text)
	target := shellWord(wpa.GetName())
	if namespace := wpa.GetNamespace(); namespace != "" {
		target += " -n " + shellWord(namespace)
	}
	return fmt.Sprintf("kubectl patch wpa %s --type merge -p %s", target, shellWord(strings.TrimSpace(text.String()))), err
}

var plainWord = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

// shellWord keeps text from a manifest one argument, when the command is pasted.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(printable.Text(text), "'", `'\''`) + "'"
}
