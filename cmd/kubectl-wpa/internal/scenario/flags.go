// Package scenario gathers what backtest and tune both replay: autoscalers,
// total demand, and the rules of the workload.
package scenario

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/history"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/trace"
)

const day = 24 * time.Hour

// Flags are the flags that backtest and tune share.
type Flags struct {
	files []string

	trace, column, series        string
	decimal, dateOrder, timeZone string
	since                        Duration
	until                        string
	source                       history.Flags
	requests                     map[string]string

	total                                       bool
	replicasFile, replicasColumn, replicasQuery string

	capacity             plugin.Amount
	startup, lag, warmup Duration
}

// Add declares the flags. warmup describes the command's default for that one.
func (f *Flags) Add(command *cobra.Command, warmup string) {
	f.since.Duration = 14 * day
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "Manifests of an HPA or a WPA, and its ScalingPolicy; - for stdin. Repeatable")
	flags.StringVar(&f.trace, "trace", "", "File of times and values: CSV, or a JSON reply of Datadog or Prometheus; - for stdin")
	flags.Var(&f.since, "since", "How much history to fetch from Datadog, without --trace")
	flags.StringVar(&f.until, "until", "", "End of the history: a time such as 2027-03-01T09:00:00Z, a date, or how long ago; by default, now")
	flags.Var(&f.capacity, "capacity", "Demand that one replica can carry; by default, a predictive ScalingPolicy's, or measured")
	flags.Var(&f.startup, "startup", "Time until a new replica serves; by default, a predictive ScalingPolicy's, or measured")
	flags.Var(&f.lag, "lag", "Age of the newest minute that a decision sees; by default, measured, or 1m")
	flags.Var(&f.warmup, "warmup", "Start of the history that is replayed but not scored; by default, "+warmup)
	flags.StringToStringVar(&f.requests, "requests", nil, "A pod's requests, such as cpu=500m, so that a Utilization target can read a --trace in cores or bytes")
	flags.BoolVar(&f.total, "total", false, "The history is total demand, although the autoscaler's metric is per replica")
	flags.StringVar(&f.replicasFile, "replicas", "", "File of past replica counts, to multiply a per-replica history by")
	flags.StringVar(&f.replicasColumn, "replicas-column", "", "Column of those counts, in --replicas or else in --trace")
	flags.StringVar(&f.replicasQuery, "replicas-metric", "", "Datadog metric of those counts: NAME{tag=value,...}")
	flags.StringVar(&f.column, "column", "", "Column of values in --trace, by name or by position from 1")
	flags.StringVar(&f.series, "series", "", "Series to read, where --trace has several in rows or in JSON: its name, or a part of it")
	flags.StringVar(&f.decimal, "decimal", "", "Decimal mark, where a CSV file leaves it open: point or comma")
	flags.StringVar(&f.dateOrder, "date-order", "", "How to read 01/02/2027, where a CSV file leaves it open: dmy or mdy")
	flags.StringVar(&f.timeZone, "time-zone", "", "Zone of CSV times that have none, such as Europe/Paris; by default, UTC")
	f.source.Add(flags)
}

func (f *Flags) validate(name string) error {
	stdin := 0
	for _, path := range append([]string{f.trace, f.replicasFile}, f.files...) {
		if path == "-" {
			stdin++
		}
	}
	switch fromCSV := f.replicasFile != "" || f.replicasColumn != ""; {
	case name == "" && len(f.files) == 0:
		return errors.New("name a live autoscaler, as NAME or hpa:NAME, or give a manifest with -f")
	case name == "" && f.trace == "":
		return errors.New("there is no history; give a CSV file with --trace, or name the live autoscaler whose history Datadog has")
	case stdin > 1:
		return errors.New("only one of -f, --trace and --replicas can be stdin; give the others as files")
	case f.trace != "" && (f.since.given || f.replicasQuery != ""):
		return errors.New("--since and --replicas-metric are for history from Datadog; drop them, or drop --trace")
	case f.trace == "" && (f.column != "" || f.series != "" || (f.replicasColumn != "" && f.replicasFile == "")):
		return errors.New("--column, --series and --replicas-column choose from a file; give one with --trace, or drop them")
	case f.trace == "" && len(f.requests) > 0:
		return errors.New("--requests is for --trace, since the cluster has those of a live autoscaler's pods; drop it")
	case f.total && (fromCSV || f.replicasQuery != ""):
		return errors.New("--total says that no replica counts are needed; drop it, or drop them")
	case fromCSV && f.replicasQuery != "":
		return errors.New("--replicas and --replicas-metric both give replica counts; drop one")
	case f.startup.Duration > time.Hour || f.lag.Duration > time.Hour:
		return errors.New("--startup and --lag are limited to 1h each; check their units")
	}
	return nil
}

// end reads --until. A date stands for its start, in UTC.
func (f *Flags) end(env plugin.Environment) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04", time.DateOnly} {
		if moment, err := time.Parse(layout, f.until); err == nil {
			return moment, nil
		}
	}
	var ago Duration
	if f.until != "" && ago.Set(f.until) != nil {
		return time.Time{}, fmt.Errorf("--until is %.40q; write a time such as 2027-03-01T09:00:00Z, a date, or how long ago, such as 7d", f.until)
	}
	return env.Clock.Now().Add(-ago.Duration), nil
}

func (f *Flags) csvOptions() (options trace.Options, err error) {
	switch f.decimal {
	case "":
	case "point", ".":
		options.Decimal = '.'
	case "comma", ",":
		options.Decimal = ','
	default:
		return options, fmt.Errorf("--decimal is %.40q; write point or comma", f.decimal)
	}
	if options.DateOrder = trace.DateOrder(f.dateOrder); f.dateOrder != "" && options.DateOrder != trace.DayFirst && options.DateOrder != trace.MonthFirst {
		return options, fmt.Errorf("--date-order is %.40q; write dmy or mdy", f.dateOrder)
	}
	if f.timeZone != "" {
		if options.Zone, err = time.LoadLocation(f.timeZone); err != nil {
			return options, fmt.Errorf("--time-zone %.40q is unknown; use an IANA name, such as Europe/Paris", f.timeZone)
		}
	}
	return options, nil
}
