package install

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

var seriesName = regexp.MustCompile(`\b(tidemark|wpa_controller|datadog|leader_election)_[a-z_]+`)

// expectSeriesOfAlerts fails if a rule reads a series that the replica does not
// export, which promtool cannot know. It scrapes as the ServiceMonitor does.
func (r release) expectSeriesOfAlerts(replica replica) {
	t := r.t
	t.Helper()
	rules, err := os.ReadFile(chart + "/files/alerts.yaml")
	must(t, err)
	wanted := append(seriesName.FindAllString(string(rules), -1), `leader_election_master_status{name="tidemark"} 1`)

	authorities, err := base64.StdEncoding.DecodeString(
		kubectl(t, "get", "secret", "tidemark-certificates", "-n", r.namespace, `--output=jsonpath={.data.ca\.crt}`))
	must(t, err)
	token, err := cluster.ServiceAccountToken(t.Context(), "default", "default")
	must(t, err)
	scraper, err := discovery.NewDiscoveryClientForConfig(&rest.Config{
		Host: "https://" + replica.address, BearerToken: token,
		TLSClientConfig: rest.TLSClientConfig{CAData: authorities, ServerName: "tidemark." + r.namespace + ".svc"},
	})
	must(t, err)

	kubectl(t, "create", "deployment", "web", "--image=web", "-n", "default")
	must(t, replica.WaitUntil(t.Context(), func(ctx context.Context) error {
		exported, err := scraper.RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
		if err != nil {
			return err
		}
		for _, name := range wanted {
			if !strings.Contains(string(exported), "\n"+name) {
				return fmt.Errorf("an alert reads %s, which is not exported", name)
			}
		}
		return nil
	}))
}
