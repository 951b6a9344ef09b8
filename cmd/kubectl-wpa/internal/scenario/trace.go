package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/replay"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/trace"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
	"github.com/tidemark-autoscaler/tidemark/internal/timeseries"
)

// askForReplicas is the error for a per-replica history, which is never guessed at.
func askForReplicas(subject load.Subject, remedy string) error {
	return fmt.Errorf("%s takes its metric to be per replica, since %s, so its history depends on the replicas of the time; to recover demand, %s",
		subject.Label, subject.WhyPerReplica, remedy)
}

const multiplied = "Demand is the metric times the replicas of the time. That holds for a rate or a utilization, and only roughly for a latency."

const replicasRead = "The replicas of the time are read from %s, %s."

// The columns of `backtest -o csv`, and the usual one of other files.
const (
	demandColumn   = "demand"
	replicasColumn = "replicas"
	valueColumn    = "value"
)

// file is a CSV or JSON file, whose errors name it.
type file struct {
	*trace.Table
	name string
}

// open takes the flag that chooses among the file's series, if it has one.
func (f *Flags) open(s *Scenario, path, seriesFlag string, stdin io.Reader) (file, error) {
	options, err := f.csvOptions()
	if err != nil {
		return file{}, err
	}
	if seriesFlag != "" {
		options.Series, options.SeriesFlag = f.series, seriesFlag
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
	if opened.Table, err = trace.Read(reader, options); err != nil {
		return file{}, opened.fault(err)
	}
	if opened.ZoneAssumed {
		s.notef("Times in %s have no zone, and are taken as UTC. If schedules depend on it, pass --time-zone.", opened.name)
	}
	if opened.Warnings != "" {
		s.notef("The reply in %s may be incomplete, since it warns: %s", opened.name, printable.Text(opened.Warnings))
	}
	return opened, nil
}

func (f file) fault(err error) error {
	return fmt.Errorf("%s: %s", f.name, printable.Text(err.Error()))
}

// series reads the column that a flag chose, or else the only one that fits.
func (f file) series(chosen, flag, other string, usual ...string) (series timeseries.Series, reading trace.Reading, err error) {
	var column int
	if chosen != "" {
		column, err = f.Column(chosen)
	} else {
		column, err = f.OnlyColumn(usual, other, flag)
	}
	if err == nil {
		series, reading, err = f.Series(column)
	}
	if err != nil {
		return series, reading, f.fault(err)
	}
	return series, reading, nil
}

func (f *Flags) readTrace(ctx context.Context, s *Scenario, env plugin.Environment) error {
	if err := f.setTraceRules(s); err != nil {
		return err
	}
	if err := f.chooseUnits(ctx, s); err != nil {
		return err
	}
	values, err := f.open(s, f.trace, "--series", env.In)
	if err != nil {
		return err
	}
	if err := f.readDemand(s, values, env.In); err != nil {
		return err
	}
	if f.until != "" {
		until, err := f.end(env)
		if err != nil {
			return err
		}
		if until.Before(s.Demand.End()) {
			s.Demand = s.Demand.Between(s.Demand.Start, until)
		}
		if s.Demand.Known() == 0 {
			return fmt.Errorf("%s has no value before --until, as it starts at %s", values.name, Moment(s.Demand.Start))
		}
	}
	return f.readColumns(s, values)
}

// readColumns gives autoscalers with several metrics the columns that are named for those.
func (f *Flags) readColumns(s *Scenario, values file) error {
	s.totals = map[string]timeseries.Series{}
	for _, subject := range s.Subjects {
		for i, metric := range subject.Metrics {
			if len(subject.Metrics) == 1 || !values.Has(metric.Name) {
				continue
			}
			total, reading, err := values.series(metric.Name, "", "")
			switch {
			case err != nil:
				return err
			case !subject.PerReplica(i) || f.total:
			case s.counts == nil:
				return fmt.Errorf("%s takes %.80q to be per replica; give the replica history with --replicas CSV or --replicas-column NAME, or pass --total if every column is a total", subject.Label, metric.Name)
			default:
				total = total.Times(*s.counts)
			}
			s.notef("%s: its metric %.80q is read from %s.", subject.Label, metric.Name, reading)
			if s.totals[metric.Key()] = total.Between(s.Demand.Start, s.Demand.End()); strings.EqualFold(metric.Name, s.lead) {
				s.lead = metric.Key()
			}
		}
	}
	if s.counts != nil {
		s.Ran = replay.Ran(s.counts.Between(s.Demand.Start, s.Demand.End()), timeseries.Series{})
	}
	return nil
}

func (f *Flags) readDemand(s *Scenario, values file, stdin io.Reader) (err error) {
	s.Source, s.lead = values.name, f.column
	if first := s.Subjects[0].Metrics; s.lead == "" && len(first) > 1 && values.Has(first[0].Name) {
		s.lead = first[0].Name
	}
	var reading trace.Reading
	if s.Demand, reading, err = values.series(s.lead, "--column", cmp.Or(f.replicasColumn, replicasColumn), valueColumn, demandColumn); err != nil {
		return err
	}
	s.Read = printable.Text(reading.String())
	if s.noteReading(reading); s.lead == "" {
		if others := values.ColumnsBeside(reading.Column, cmp.Or(f.replicasColumn, replicasColumn)); others != "" {
			s.notef("Column %q is read as demand because of its name. To read %s instead, pass --column.", reading.Column, others)
		}
	}
	replicas, err := f.readReplicasFile(s, stdin)
	if err != nil || replicas != nil {
		return cmp.Or(err, s.multiply(replicas))
	}

	column := f.replicasColumn
	perReplica := slices.IndexFunc(s.Subjects, func(subject load.Subject) bool { return subject.PerReplica(0) })
	switch mixed := slices.ContainsFunc(s.Subjects, func(subject load.Subject) bool { return !subject.PerReplica(0) }); {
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
	counts, reading, err := values.series(column, "", "")
	if err != nil {
		return err
	}
	s.notef(replicasRead, values.name, reading)
	return s.multiply(&counts)
}

func (f *Flags) readReplicasFile(s *Scenario, stdin io.Reader) (*timeseries.Series, error) {
	if f.replicasFile == "" {
		return nil, nil
	}
	counts, err := f.open(s, f.replicasFile, "", stdin)
	if err != nil {
		return nil, err
	}
	series, reading, err := counts.series(f.replicasColumn, "--replicas-column", "", replicasColumn)
	s.notef(replicasRead, counts.name, reading)
	return &series, err
}

// multiply turns a per-replica history into demand, if there are counts.
func (s *Scenario) multiply(replicas *timeseries.Series) error {
	if replicas == nil {
		return nil
	}
	if s.Demand, s.counts = s.Demand.Times(*replicas), replicas; s.Demand.Known() == 0 {
		return fmt.Errorf("the history starts at %s and the replica counts at %s, and no minute has both; export the same span of each",
			Moment(s.Demand.Start), Moment(replicas.Start))
	}
	s.notef(multiplied)
	return nil
}
