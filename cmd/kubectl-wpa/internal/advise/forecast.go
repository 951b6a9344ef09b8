package advise

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
)

// ForecastSummary is a sentence after a space, or empty where no forecast saves more.
func (r *report) ForecastSummary() string {
	count, saving := 0, 0.0
	for _, i := range r.Items {
		if i.Forecast != nil {
			count, saving = count+1, saving+i.Forecast.MonthlySaving
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(" Forecasts would save %s more on %d; -o patch --forecast gives their files.", money(saving), count)
}

func (i item) forecastFacts() [][2]string {
	f := i.Forecast
	if f == nil {
		return nil
	}
	return [][2]string{{"Beyond", fmt.Sprintf("a forecast saves %s more, with %.0f%% fewer replica-hours, %.2f%% of minutes overloaded and %.0f scales a day",
		money(f.MonthlySaving), f.FewerReplicaHoursPercent, f.OverloadedPercent, f.ScalesPerDay)}}
}

const policyFirst = "With Tidemark installed, apply the ScalingPolicy first. Edit the HPA once `kubectl wpa explain` shows the forecast as Ready."

// forPolicy turns the words of scenario.HowToApply into those for the edit that comes after a policy.
var forPolicy = strings.NewReplacer("To apply it (-o patch prints the patch alone)", "The HPA's edit", "; -o patch ", "; -o patch --forecast ")

// howToForecast has the policy, and the HPA's edit.
func (i item) howToForecast(clusterFlags []string) (string, error) {
	if i.Forecast == nil {
		return "", nil
	}
	var policy strings.Builder
	if err := plugin.WriteYAML(&policy, i.Forecast.Policy); err != nil {
		return "", err
	}
	edit, err := scenario.HowToApply(clusterFlags, i.Autoscaler.Kind, i.Namespace, i.Autoscaler.Name, i.ManagedBy, i.Forecast.Patch)
	return "\nOr follow the forecast. " + policyFirst + "\n  " + strings.ReplaceAll(strings.TrimSpace(policy.String()), "\n", "\n  ") + "\n" +
		forPolicy.Replace(edit), err
}

// files has each service's patch or, if forecasts are wanted and one saves more, its policy and the patch that goes with that.
func (r *report) files(forecasts bool) (files []file, _ error) {
	for _, i := range r.Items {
		if f := i.Forecast; forecasts && f != nil {
			policy := bytes.NewBufferString("# " + policyFirst + "\n# Its capacityPerReplica is for today's pods, so change it with their requests.\n")
			if err := plugin.WriteYAML(policy, f.Policy); err != nil {
				return nil, err
			}
			files = append(files, file{i.fileName("scalingpolicy", i.Autoscaler.Name), policy.Bytes()})
			i.Verdict, i.Patch, i.Reason = advise.Save, f.Patch, "It follows its ScalingPolicy's forecast, and its own target is the safety net."
		}
		if i.Patch != nil {
			patch, err := i.file()
			if err != nil {
				return nil, err
			}
			files = append(files, patch)
		}
	}
	return files, nil
}
