package load

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
)

const wpaManifest = `---
apiVersion: datadoghq.com/v1alpha1
kind: WatermarkPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {kind: Deployment, name: web}
  maxReplicas: 9
  metrics: [{type: External, external: {metricName: hits, highWatermark: 80}}]
`

// policyManifest can be told from others by its fallback.
func policyManifest(fallback int) string {
	return fmt.Sprintf("---\napiVersion: tidemark.dev/v1alpha1\nkind: ScalingPolicy\nmetadata: {name: p}\n"+
		"spec: {autoscalerRef: {name: web}, fallback: {after: 1m, replicas: %d}}\n", fallback)
}

// subjectsOf takes names and contents in turn. The name "" is the cluster.
func subjectsOf(t *testing.T, files ...string) ([]Subject, []error) {
	t.Helper()
	var all []Document
	for i := 0; i < len(files); i += 2 {
		for _, text := range strings.Split(files[i+1], "---\n")[1:] {
			all = append(all, Document{Source: files[i], Object: parse(t, text)})
		}
	}
	return Subjects(all)
}

func TestLoadPairsWPAsWithPolicies(t *testing.T) {
	for name, test := range map[string]struct{ files, want []string }{
		"in their own files":      {[]string{"a", wpaManifest, "b", policyManifest(2) + wpaManifest}, []string{"web (a): 0", "web (b): 2"}},
		"across files":            {[]string{"a", wpaManifest, "b", policyManifest(2)}, []string{"web: 2"}},
		"one for each policy":     {[]string{"a", wpaManifest, "b", policyManifest(2), "c", policyManifest(3)}, []string{"web (a + b): 2", "web (a + c): 3"}},
		"beside the live one":     {[]string{"", wpaManifest, "b", policyManifest(2)}, []string{"web (live): 0", "web (live + b): 2"}},
		"the live policy is kept": {[]string{"", wpaManifest + policyManifest(2) + policyManifest(3), "b", wpaManifest}, []string{"web (live): 2", "web (b): 2"}},
		"another project's kind":  {[]string{"a", wpaManifest + strings.Replace(policyManifest(2), "tidemark.dev", "example.com", 1)}, []string{"web: 0"}},
		"a field in wrong case":   {[]string{"a", wpaManifest + strings.Replace(policyManifest(2), "fallback", "Fallback", 1)}, []string{"web: 0"}},
		"twice in one file":       {[]string{"a", wpaManifest + wpaManifest}, []string{"web (a): 0", "web (a) #2: 0"}},
	} {
		t.Run(name, func(t *testing.T) {
			subjects, refused := subjectsOf(t, test.files...)
			var got []string
			for _, subject := range subjects {
				got = append(got, fmt.Sprintf("%s: %d", subject.Label, subject.Tunable.(replay.WPA).Policy.FallbackReplicas))
			}
			if diff := cmp.Diff(test.want, got); diff != "" || refused != nil {
				t.Errorf("refused %v; (-want +got):\n%s", refused, diff)
			}
		})
	}
}

func TestLoadSaysWhatCannotBeReplayed(t *testing.T) {
	const metrics = "metrics: [{type: External, external: {metricName: hits, highWatermark: 80}}]"
	edited := func(from, to string) string { return strings.Replace(wpaManifest, from, to, 1) }
	for _, test := range []struct{ text, want string }{
		{edited(metrics, ""), "it has no metric"},
		{edited(metrics, "recommender: {url: 'http://advice.example', highWatermark: 1}"), "it follows a recommender"},
		{edited("maxReplicas: 9", "maxReplicas: 2000000"), "lower maxReplicas"},
		{wpaManifest + strings.Replace(policyManifest(2), "fallback:", "predictive: {capacityPerReplica: '1e-999999999'}, fallback:", 1), "capacityPerReplica"},
		{wpaManifest + policyManifest(1<<32+1), "fallback.replicas"},
		{policyManifest(2), `extends the WPA "web", which was not given`},
		{strings.Repeat(wpaManifest, maxSubjects+1), "over the limit of 16"},
	} {
		if subjects, refused := subjectsOf(t, "a", test.text); subjects != nil || len(refused) != 1 || !strings.Contains(refused[0].Error(), test.want) {
			t.Errorf("got %d subjects and %v, want an error with %q", len(subjects), refused, test.want)
		}
	}
}
