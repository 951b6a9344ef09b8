package report

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// CannotPredict says what a WPA needs for spec.predictive.
const CannotPredict = "a forecast needs algorithm: average and one External metric, of total demand"

func (r *Report) predicting() bool {
	return r.Decision.Prediction != nil && r.Decision.Prediction.InForce
}

func (r *Report) forecast() *recommendationv1alpha1.Forecast {
	prediction := r.Decision.Prediction
	if prediction == nil {
		return nil
	}
	out := &recommendationv1alpha1.Forecast{
		Mode: string(policyv1alpha1.PredictiveAdvise), InForce: prediction.InForce, Reason: string(prediction.State), Message: r.describePrediction(),
	}
	if r.Seeding != "" {
		out.Message += "; " + r.Seeding
	}
	if r.Policy.Predictive.Apply {
		out.Mode = string(policyv1alpha1.PredictiveApply)
	}
	if outlook := r.outlook(); outlook != nil {
		out.Demand, out.Replicas = new(quantity(outlook.Demand)), new(outlook.Replicas)
		out.HorizonSeconds = int32((r.Policy.Predictive.Startup + outlook.Lag) / time.Second)
		out.OverloadedPercent = new(quantity(100 * outlook.Overloaded))
	}
	return out
}

// outlook is nil unless its figures mean something now.
func (r *Report) outlook() *forecast.Outlook {
	if p := r.Decision.Prediction; p != nil && (p.State == forecast.Ready || p.State == forecast.MissingBudget) {
		return p.Outlook
	}
	return nil
}

func (r *Report) describePrediction() string {
	prediction, outlook := r.Decision.Prediction, r.Decision.Prediction.Outlook
	switch prediction.State {
	case forecast.Ready:
		if prediction.InForce {
			return "the forecast decides, in place of the watermarks"
		}
		return "the watermarks decide; set mode: Apply to follow the forecast"
	case forecast.MissingBudget:
		return fmt.Sprintf("the watermarks decide, as the forecast would have left %.3g%% of recent minutes overloaded, against a budget of %.3g%%",
			100*outlook.Overloaded, 100*r.Policy.Predictive.Budget)
	case decision.Outdated:
		return "the watermarks decide, as the forecast has had no value since " + outlook.Through.UTC().Format(time.RFC3339)
	case decision.Unsupported:
		return "the watermarks decide, as " + CannotPredict
	case forecast.Learning:
	}
	message := "the watermarks decide until the forecast has enough history"
	if outlook != nil {
		message += fmt.Sprintf("; it has %s of %s", duration.HumanDuration(outlook.Learned), duration.HumanDuration(outlook.Needed))
	}
	return message
}
