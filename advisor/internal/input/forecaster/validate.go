package forecaster

import (
	"errors"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/forecast"
	"github.com/tidemark-autoscaler/tidemark/internal/stored"
)

const (
	// longestLag keeps a shared outlook from staying in force long after its last minute.
	longestLag     = 24 * time.Hour
	longestStartup = time.Hour
	// longestName and mostCauses are far above those of any reason.
	longestName, mostCauses = 64, 32
	// mostSharedReplicas is several times the pods that a cluster can hold.
	mostSharedReplicas = 1_000_000
)

// Validate implements sharedstate.Validator. It refuses an outlook that no model makes.
func (s State) Validate(now time.Time) error {
	o := s.Outlook
	switch b := s.Basis; {
	case b != nil && (b.Capacity < 0 || b.CPURequest < 0 || b.Startup < 0 || b.Startup > longestStartup || len(b.CapacityFrom)+len(b.StartupFrom) > longestName):
		return errors.New("the forecast's capacity or start-up is out of range")
	case !isOverload(s.Overload):
		return errors.New("the count of overloaded minutes is out of range")
	case o == nil:
		return nil
	case o.State != forecast.Learning && o.State != forecast.Ready && o.State != forecast.MissingBudget:
		return errors.New("the forecast has an unknown state")
	case !stored.IsTime(o.Through) || o.Through.After(now.Add(2*clockSkew)) || o.Lag < 0 || o.Lag > longestLag:
		return errors.New("the forecast's time or lag is out of range")
	case o.State != forecast.Learning && (o.Replicas < 1 || o.Replicas > mostSharedReplicas || o.Demand < 0 || o.Overloaded < 0 || o.Overloaded > 1 || o.Level < 0 || o.Utilization < 0):
		return errors.New("a figure of the forecast is out of range")
	}
	return nil
}

func isOverload(o forecast.Overload) bool {
	for cause, minutes := range o.Causes {
		if minutes < 0 || minutes > o.Minutes+1 || len(cause) > longestName {
			return false
		}
	}
	return o.Minutes >= 0 && o.Minutes <= forecast.Seed.Minutes() && len(o.Causes) <= mostCauses
}
