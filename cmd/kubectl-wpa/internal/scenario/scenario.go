package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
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
	Demand timeseries.Series
	Rules  replay.Rules
	// Notes are printable, and say what a reader should know to trust the result.
	Notes []string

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
	if err := f.setRules(s); err != nil {
		return nil, err
	}
	if f.trace != "" {
		err = f.readDemand(s, env.In)
	} else {
		err = f.fetchDemand(ctx, s, env, live)
	}
	if err != nil {
		return nil, err
	}
	s.noteSubjects(live)
	return s, f.setWarmup(s, needs.Warmup)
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
		if subject.Metric != first.Metric {
			s.notef("%s follows %.80q and %s follows %.80q, but both are replayed on this one history.", subject.Label, subject.Metric, first.Label, first.Metric)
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
