package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/trace"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// askForReplicas is the error for a per-replica history, which is never guessed at.
func askForReplicas(subject load.Subject, remedy string) error {
	return fmt.Errorf("%s takes its metric to be per replica, since %s, so its history depends on the replicas of the time; to recover demand, %s",
		subject.Label, subject.WhyPerReplica, remedy)
}

// The columns of `backtest -o csv`, and the usual one of other files.
const (
	demandColumn   = "demand"
	replicasColumn = "replicas"
	valueColumn    = "value"
)

// file is a CSV file, whose errors name it.
type file struct {
	*trace.Table
	name string
}

func (f *Flags) open(s *Scenario, path string, stdin io.Reader) (file, error) {
	options, err := f.csvOptions()
	if err != nil {
		return file{}, err
	}
	opened, reader := file{name: "stdin"}, stdin
	if path != "-" {
		handle, err := os.Open(path)
		if err != nil {
			return file{}, errors.New(printable.Text(err.Error()))
		}
		defer handle.Close()
		opened.name, reader = printable.Text(path), handle
	}
	if opened.Table, err = trace.ReadCSV(reader, options); err != nil {
		return file{}, opened.fault(err)
	}
	if opened.ZoneAssumed {
		s.notef("Times in %s have no zone, and are taken as UTC. If schedules depend on it, pass --time-zone.", opened.name)
	}
	return opened, nil
}

func (f file) fault(err error) error {
	return fmt.Errorf("%s: %s", f.name, printable.Text(err.Error()))
}

// series reads the column that a flag chose, or else the only one that fits.
func (f file) series(chosen, flag, other string, usual ...string) (series timeseries.Series, spacing trace.Spacing, err error) {
	var column int
	if chosen != "" {
		column, err = f.Column(chosen)
	} else {
		column, err = f.OnlyColumn(usual, other, flag)
	}
	if err == nil {
		series, spacing, err = f.Series(column)
	}
	if err != nil {
		return series, spacing, f.fault(err)
	}
	return series, spacing, nil
}

func (f *Flags) readDemand(s *Scenario, stdin io.Reader) error {
	values, err := f.open(s, f.trace, stdin)
	if err != nil {
		return err
	}
	var spacing trace.Spacing
	s.Source = values.name
	if s.Demand, spacing, err = values.series(f.column, "--column", cmp.Or(f.replicasColumn, replicasColumn), valueColumn, demandColumn); err != nil {
		return err
	}
	s.noteSpacing(spacing)
	replicas, err := f.readReplicasFile(s, stdin)
	if err != nil || replicas != nil {
		return cmp.Or(err, s.multiply(replicas))
	}

	column := f.replicasColumn
	perReplica := slices.IndexFunc(s.Subjects, load.Subject.PerReplica)
	switch mixed := slices.ContainsFunc(s.Subjects, func(subject load.Subject) bool { return !subject.PerReplica() }); {
	case column != "":
	case f.total || perReplica < 0:
		return nil
	case f.column == "" && values.Has(demandColumn) && values.Has(replicasColumn):
		s.notef("The column %q is taken for total demand, as backtest -o csv writes it.", demandColumn)
		return nil
	case values.Has(replicasColumn) && !mixed:
		column = replicasColumn
	default:
		return askForReplicas(s.Subjects[perReplica], "give the replica history with --replicas CSV or --replicas-column NAME, or pass --total if "+values.name+" is total demand already")
	}
	counts, _, err := values.series(column, "", "")
	if err != nil {
		return err
	}
	return s.multiply(&counts)
}

func (s *Scenario) noteSpacing(spacing trace.Spacing) {
	if spacing.Step >= 90*time.Second {
		s.notef("Rows are %s apart, and each value holds for that long. Shorter peaks are hidden, so true overload may be higher.", Span(spacing.Step.Round(time.Minute)))
	}
	if spacing.Averaged > 0 {
		s.notef("Rows that share a minute with an earlier one are averaged (%s of them). If they are counts, or several series, add them up first.", Count(spacing.Averaged))
	}
	if spacing.Repeated > 0 {
		s.notef("Rows that repeat an earlier time with no other value are dropped (%s of them).", Count(spacing.Repeated))
	}
}

func (f *Flags) readReplicasFile(s *Scenario, stdin io.Reader) (*timeseries.Series, error) {
	if f.replicasFile == "" {
		return nil, nil
	}
	counts, err := f.open(s, f.replicasFile, stdin)
	if err != nil {
		return nil, err
	}
	series, _, err := counts.series(f.replicasColumn, "--replicas-column", "", replicasColumn)
	return &series, err
}

// multiply turns a per-replica history into demand, if there are counts.
func (s *Scenario) multiply(replicas *timeseries.Series) error {
	if replicas == nil {
		return nil
	}
	if s.Demand = s.Demand.Times(*replicas); s.Demand.Known() == 0 {
		return fmt.Errorf("the history starts at %s and the replica counts at %s, and no minute has both; export the same span of each",
			Moment(s.Demand.Start), Moment(replicas.Start))
	}
	s.notef("Demand is the metric times the replicas of the time. That holds for a rate or a utilization, and only roughly for a latency.")
	return nil
}
