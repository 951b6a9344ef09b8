package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/figure"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// Scenario is the input of a replay.
type Scenario struct {
	Subjects []load.Subject
	// Refused says why each of the other autoscalers cannot be replayed.
	Refused []error
	// Source is the file or the query that the history came from, and is printable.
	Source string
	// Read names the series and the column that were read from a file, and is printable.
	Read   string
	Demand timeseries.Series
	Rules  replay.Rules
	// Ran is what really ran, or nil where that is unknown or the load was changed.
	Ran []replay.Minute
	// OwnMemory is as in advise.Model.
	OwnMemory bool
	// Notes are printable, and say what a reader should know to trust the result.
	Notes []string

	// totals has each metric's history by load.Metric.Key, and lead is the key of the demand.
	totals map[string]timeseries.Series
	lead   string
	pod    load.Pod
	// suffix is that of the request which a Utilization target is a share of, where a trace counts in its unit.
	suffix figure.Suffix
	// inPercent is true where the demand counts in percent of a pod's request, so that a Utilization target reads it as it is.
	inPercent bool
	// counts are the replicas that a trace was multiplied by, if it was.
	counts    *timeseries.Series
	documents []load.Document

	// These are set where a live autoscaler was named.
	named   inspect.Autoscaler
	cluster plugin.Cluster
}

// Needs are a command's own requirements.
type Needs struct {
	// Warmup returns the default for a history of some length.
	Warmup func(time.Duration) time.Duration
	// Choose may drop or refuse autoscalers, before any history is fetched.
	Choose func([]load.Subject) ([]load.Subject, error)
	// Load multiplies the demand, unless it is 0.
	Load float64
}

// Load reads the files and the cluster. args may name a live autoscaler.
func (f *Flags) Load(ctx context.Context, env plugin.Environment, args []string, needs Needs) (*Scenario, error) {
	if len(args) > 1 {
		return nil, fmt.Errorf("unexpected argument %.80q: name one live autoscaler, and give each file its own -f", args[1])
	}
	var name string
	if len(args) == 1 {
		name = args[0]
	}
	if err := f.validate(name); err != nil {
		return nil, err
	}
	s := &Scenario{}
	if err := s.loadSubjects(ctx, env, name, f.files); err != nil {
		return nil, err
	}
	// The live autoscaler says what Datadog's history means, even if it is then dropped.
	live := s.Subjects[0]
	if f.trace == "" && !live.Live {
		return nil, errors.Join(s.Refused...)
	}
	var err error
	if needs.Choose != nil {
		if s.Subjects, err = needs.Choose(s.Subjects); err != nil {
			return nil, err
		}
	}
	if f.trace != "" {
		err = f.readTrace(ctx, s, env)
	} else {
		err = f.fetchDemand(ctx, s, env, live)
	}
	if err == nil {
		err = s.feed(cmp.Or(needs.Load, 1))
	}
	if err != nil {
		return nil, err
	}
	s.noteSubjects(live)
	return s, f.setWarmup(s, needs.Warmup)
}

// feed gives each autoscaler its metrics' histories, and refuses one that lacks any.
func (s *Scenario) feed(factor float64) error {
	if factor != 1 {
		s.Demand, s.Ran = s.Demand.Scaled(factor), nil
		for key, total := range s.totals {
			s.totals[key] = total.Scaled(factor)
		}
	}
	var fed []load.Subject
	for _, subject := range s.Subjects {
		if s.inPercent && len(subject.Metrics) == 1 {
			fed = append(fed, subject)
		} else if err := subject.Feed(s.totals, s.lead, s.pod); err != nil {
			s.Refused = append(s.Refused, fmt.Errorf("%s cannot be replayed: %w; a --trace needs a column named for each metric, and --requests for a Utilization", subject.Label, err))
		} else {
			fed = append(fed, subject)
		}
	}
	if s.Subjects = fed; len(fed) == 0 {
		return errors.Join(s.Refused...)
	}
	return nil
}

// FollowsDemand reports whether the demand is in the units of an autoscaler's lead metric.
func (s *Scenario) FollowsDemand(subject load.Subject) bool {
	_, hasOwn := s.totals[subject.Lead().Key()]
	return !hasOwn || subject.Lead().Key() == s.lead
}

func (s *Scenario) loadSubjects(ctx context.Context, env plugin.Environment, name string, files []string) error {
	documents, err := manifest.ReadFiles(files, env.In)
	if err != nil {
		return err
	}
	if name != "" {
		if s.named, err = inspect.ParseAutoscaler(name); err != nil {
			return fmt.Errorf("%w; for a file, write -f before it", err)
		}
		if s.cluster, err = env.Connect(); err != nil {
			return err
		}
		live, err := s.readLive(ctx)
		if err != nil {
			return err
		}
		documents = append(live, documents...)
	}
	s.documents = documents
	if s.Subjects, s.Refused = load.Subjects(documents); len(s.Subjects) == 0 {
		return errors.Join(s.Refused...)
	}
	return nil
}

func (s *Scenario) noteSubjects(first load.Subject) {
	for _, subject := range s.Subjects {
		for _, note := range subject.Notes {
			s.notef("%s: %s.", subject.Label, note)
		}
		own, other := subject.Lead(), first.Lead()
		if s.inPercent && own.Utilization {
			s.notef("%s: its target is a utilization, so demand and capacity count in percent of one pod's request.", subject.Label)
		}
		if _, hasOwn := s.totals[own.Key()]; own.Name != other.Name && !hasOwn {
			s.notef("%s follows %.80q and %s follows %.80q, but both are replayed on this one history.", subject.Label, own.Name, first.Label, other.Name)
		}
	}
}

func (s *Scenario) notef(format string, args ...any) {
	s.Notes = append(s.Notes, printable.Text(fmt.Sprintf(format, args...)))
}

// Incomplete is nil unless an autoscaler was left out.
func (s *Scenario) Incomplete() error {
	if len(s.Refused) == 0 {
		return nil
	}
	return plugin.Incomplete(errors.Join(s.Refused...).Error())
}
