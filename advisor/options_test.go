package advisor

import (
	"fmt"
	"strings"
	"testing"
)

func TestVariables(t *testing.T) {
	env := map[string]string{"WATCH_NAMESPACE": "shop, mail,,shop", "DD_LABELS_AS_TAGS": " team  tier", "K8S_CLUSTER_NAME": "east\n"}
	lookup := func(name string) (string, bool) { value, set := env[name]; return value, set }
	options := NewOptions()
	err := options.Complete(lookup)
	if got := fmt.Sprintf("%q %q %q", options.namespaces, options.labelKeys, options.clusterName); err != nil || got != `["shop" "mail"] ["team" "tier"] "east"` {
		t.Errorf("got %s, %v", got, err)
	}
	env["WATCH_NAMESPACE"] = "shop mail"
	if err := options.Complete(lookup); err == nil || !strings.Contains(err.Error(), "separate names with commas") {
		t.Errorf("got %v", err)
	}
}
