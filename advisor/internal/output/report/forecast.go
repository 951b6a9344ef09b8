package report

import (
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/decision"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
)

// Forecast is what is known of a forecast, beyond what a decision takes.
type Forecast struct {
	// Metric names the demand.
	Metric string
	// Seeding says why it has not been taught history, if it has not.
	Seeding  string
	Overload forecast.Overload
}

func (r *Report) predicting() bool {
	return r.Decision.Prediction != nil && r.Decision.Prediction.InForce
}

// Render is the same for WPAs and HPAs, but for the words for what decides otherwise.
// It returns nil without a prediction. f may be nil.
func (f *Forecast) Render(predictive *decision.Predictive, prediction *decision.Prediction, otherwise string) *recommendationv1alpha1.Forecast {
	if prediction == nil {
		return nil
	}
	known := ptr.Deref(f, Forecast{})
	out := &recommendationv1alpha1.Forecast{
		Mode: string(policyv1alpha1.PredictiveAdvise), InForce: prediction.InForce, Reason: string(prediction.State),
		Message: describePrediction(predictive, prediction, otherwise), Metric: known.Metric,
		StartupSeconds: int32(prediction.Startup / time.Second), StartupFrom: string(prediction.StartupFrom),
	}
	if known.Seeding != "" {
		out.Message += "; " + known.Seeding
	}
	if predictive.Apply {
		out.Mode = string(policyv1alpha1.PredictiveApply)
	}
	if prediction.Capacity > 0 {
		out.Capacity, out.CapacityFrom = new(quantity(prediction.Capacity)), string(prediction.CapacityFrom)
	}
	if outlook := OutlookOf(prediction); outlook != nil {
		out.Demand, out.Replicas = new(quantity(outlook.Demand)), new(outlook.Replicas)
		out.HorizonSeconds = int32((prediction.Startup + outlook.Lag) / time.Second)
		out.ExpectedOverloadedPercent = new(quantity(100 * outlook.Overloaded))
	}
	if overload := known.Overload; overload.Minutes > 0 && prediction.State != decision.CapacityDoubted {
		out.OverloadedPercent, out.OverloadCause, out.WatchedMinutes = new(quantity(100*overload.Share())), overload.Cause(), int32(math.Round(overload.Minutes))
	}
	return out
}

// OutlookOf returns nil unless its figures mean something now.
func OutlookOf(p *decision.Prediction) *forecast.Outlook {
	if p != nil && (p.State == forecast.Ready || p.State == forecast.MissingBudget) {
		return p.Outlook
	}
	return nil
}

func describePrediction(predictive *decision.Predictive, prediction *decision.Prediction, otherwise string) string {
	outlook, message := prediction.Outlook, otherwise+" decide"
	switch prediction.State {
	case forecast.Ready:
		if prediction.InForce {
			return "the forecast decides, unless another metric asks for more"
		}
		return message + "; set mode: Apply to follow the forecast"
	case forecast.MissingBudget:
		if prediction.InForce {
			message = "the forecast is only a floor under " + otherwise
		}
		return message + fmt.Sprintf(", as the forecast would have left %.3g%% of recent minutes overloaded, against a budget of %.3g%%",
			100*outlook.Overloaded, 100*predictive.Budget)
	case decision.Outdated:
		return message + ", as the forecast has had no value since " + outlook.Through.UTC().Format(time.RFC3339)
	case decision.Unsupported:
		return message + ", as there is no demand to forecast"
	case decision.CapacityDoubted:
		return message + ", as the capacity of a replica seems far too high"
	case forecast.Learning:
	}
	if message += " until the forecast has enough history"; outlook != nil {
		message += fmt.Sprintf("; it has %s of %s", duration.HumanDuration(outlook.Learned), duration.HumanDuration(outlook.Needed))
	}
	return message
}
