package migrate

import (
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

// The charts, as their makers' instructions name them. Helm does not store where a chart came from.
const (
	datadogChart  = "datadog/datadog"
	kedaChart     = "kedacore/keda"
	tidemarkChart = "manifests/chart"
)

var plainWord = regexp.MustCompile(`^[\w./:=,@+-]+$`)

// shell returns a command that can be pasted, whatever names in the cluster hold.
func shell(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// release is a Helm release. Its revision is nil if that could not be read.
type release struct {
	types.NamespacedName
	revision *revision
}

func (s *survey) findRelease(ctx context.Context, name types.NamespacedName) release {
	// Without the right to Secrets, advice only lacks the chart's version.
	latest, _ := setup.LatestRevisions(ctx, s.Cluster, name.Name)
	for _, stored := range latest {
		if revision, err := readRevision(ctx, s.Cluster, stored); err == nil && revision.Namespace == name.Namespace {
			return release{name, revision}
		}
	}
	return release{NamespacedName: name}
}

func (r release) mayListAPIService() bool {
	return r.revision == nil || r.revision.lists("APIService", registration.ExternalMetrics)
}

// upgrade returns the command that changes some values, and stays with the chart's present version.
func (r release) upgrade(chart string, flags ...string) string {
	words := []string{"helm", "upgrade", r.Name, chart, "-n", r.Namespace}
	switch {
	case r.revision != nil && r.revision.Chart.Metadata.Name != path.Base(chart) && r.revision.Chart.Metadata.Name != "tidemark":
		return "# In the values of " + r.String() + ", whose chart " + url.QueryEscape(r.revision.Chart.Metadata.Name) + " includes that one: " + shell(flags...)
	case chart == tidemarkChart:
	case r.revision == nil:
		words = append(words, "--version", "VERSION")
	default:
		words = append(words, "--version", r.revision.Chart.Metadata.Version)
	}
	return shell(slices.Concat(words, []string{"--reuse-values", "--wait"}, flags)...)
}
