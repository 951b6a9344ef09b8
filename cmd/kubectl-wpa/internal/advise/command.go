// Package advise is `kubectl wpa advise`, which tells a fleet what to change and what that saves.
package advise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/advise"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/fleet"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/history"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// batchSize services have their history in memory at once, which is some 40 MB for two weeks. It fills Datadog's requests.
const batchSize = 25

type options struct {
	advise.Options
	all, forecasts           bool
	selector, output, folder string
	since, startup           scenario.Duration
	budget, headroom         plugin.Percent
	capacity                 plugin.Amount
	source                   history.Flags
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	o := options{Options: advise.DefaultOptions(), budget: plugin.Percent{Most: 25}}
	o.since.Duration, o.headroom = 14*24*time.Hour, plugin.Percent{Percent: 100 * o.Headroom, Most: 50}
	command := &cobra.Command{
		Use:   "advise [NAME] [-n NAMESPACE | -A] [-l SELECTOR]",
		Short: "Say what to change in each autoscaler, and what that saves",
		Long: `Replay each HPA, WPA, ScaledObject and unscaled Deployment on its history in Datadog, and advise
settings that cost less and are no riskier, or a remedy where it is overloaded. History comes through
Tidemark where that runs, and otherwise with DD_API_KEY, DD_APP_KEY and DD_SITE. Nothing in the
cluster changes.`,
		Example: `  # The whole cluster, as a table and as a web page
  kubectl wpa advise -A
  kubectl wpa advise -A -o html > advice.html

  # One service in full, and files to commit for a namespace
  kubectl wpa advise web
  kubectl wpa advise -n shop -o patch --output-dir patches`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			selection, err := o.validate(args)
			if err != nil {
				return err
			}
			r, err := o.run(command.Context(), env, selection)
			if err != nil {
				return errors.New(printable.Text(err.Error()))
			}
			switch o.output {
			case "html":
				return r.writeHTML(env.Out)
			case "markdown":
				return r.writeMarkdown(env.Out)
			case "patch":
				return r.writePatches(env, o.folder, o.forecasts)
			}
			return plugin.Format(o.output).Write(env.Out, r)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&o.all, "all-namespaces", "A", false, "Advise on every namespace")
	flags.StringVarP(&o.selector, "selector", "l", "", "Only services whose autoscaler or workload has these labels")
	flags.StringVarP(&o.output, "output", "o", "", "Print json, yaml, html, markdown or patch")
	flags.StringVar(&o.folder, "output-dir", "", "With -o patch, write a file for each service under this folder")
	flags.BoolVar(&o.forecasts, "forecast", false, "With -o patch, give a ScalingPolicy and its patch wherever a forecast saves more")
	flags.Var(&o.since, "since", "How much history to go by")
	flags.Var(&o.budget, "budget", "Percent of minutes that may be overloaded; by default, today's or 0.1, whichever is more")
	flags.Var(&o.headroom, "headroom", "Percent less than its capacity that a replica may carry, with the budget still held")
	flags.Var(&o.capacity, "capacity", "Demand that one replica can carry, in cores for CPU; by default, measured")
	flags.Var(&o.startup, "startup", "Time until a new replica serves; by default, measured")
	o.source.Add(flags)
	flags.Float64Var(&o.CoreHourPrice, "core-hour-price", o.CoreHourPrice, "Price of a requested core for an hour")
	flags.Float64Var(&o.GiBHourPrice, "gib-hour-price", o.GiBHourPrice, "Price of a requested GiB for an hour")
	return command
}

func (o *options) validate(args []string) (selection fleet.Selection, err error) {
	isPrice := func(price float64) bool { return price >= 0 && price <= 1e6 }
	switch {
	case !slices.Contains([]string{"", "json", "yaml", "html", "markdown", "patch"}, o.output):
		return selection, fmt.Errorf("--output is %.40q; use json, yaml, html, markdown or patch", o.output)
	case o.forecasts && o.output != "patch":
		return selection, errors.New("--forecast is for patches; add -o patch")
	case o.folder != "" && o.output != "patch":
		return selection, errors.New("--output-dir is for patches; add -o patch")
	case !isPrice(o.CoreHourPrice) || !isPrice(o.GiBHourPrice):
		return selection, errors.New("--core-hour-price and --gib-hour-price must be from 0 to a million")
	case o.startup.Duration > time.Hour:
		return selection, errors.New("--startup is limited to 1h; check its unit")
	}
	if o.Headroom, o.Capacity, o.Startup = o.headroom.Share(), float64(o.capacity), o.startup.Duration; o.budget.Given {
		o.Budget = new(o.budget.Share())
	}
	if len(args) > 0 {
		selection.Name = args[0]
	}
	if selection.Labels, err = labels.Parse(o.selector); err != nil {
		return selection, fmt.Errorf("--selector cannot be read: %w", err)
	}
	return selection, nil
}

func (o *options) run(ctx context.Context, env plugin.Environment, selection fleet.Selection) (*report, error) {
	cluster, err := env.Connect()
	if err != nil {
		return nil, err
	}
	where := "any namespace"
	if !o.all {
		selection.Namespace, where = cluster.Namespace, "namespace "+cluster.Namespace
	}
	services, notes, err := fleet.List(ctx, cluster, selection)
	switch {
	case err != nil:
		return nil, err
	case len(services) == 0 && selection.Name != "":
		return nil, fmt.Errorf("no autoscaler or Deployment is named %.80q in %s; check the name, and -n", selection.Name, where)
	case len(services) == 0:
		notes = append(notes, "No autoscaler or Deployment was found in "+where+".")
	}

	progress := plugin.NewProgress(env.ErrOut, fmt.Sprintf("Advising on %d services", len(services)))
	defer progress.End()
	now := env.Clock.Now()
	source, err := o.source.Open(ctx, env, cluster, now.Add(-o.since.Duration), now, progress)
	if err != nil {
		return nil, err
	}
	r := &report{From: source.From, Until: source.Until, Source: "Datadog", Items: make([]item, 0, len(services)), Notes: notes, options: o.Options, clusterFlags: cluster.Flags}
	var failures failures
	for batch := range slices.Chunk(services, batchSize) {
		// Fetching counts as half of the work.
		done := len(r.Items)
		reach := func(share float64) {
			progress.Reach((float64(done) + share*float64(len(batch))/2) / float64(len(services)))
		}
		order := fleet.Order{Cluster: cluster, Source: source}
		for _, service := range batch {
			if service.Problem == nil {
				order.Add(ctx, service)
				order.AddChecks(service)
			}
		}
		if err := order.Fetch(ctx, reach); err != nil {
			return nil, err
		}
		failures.add(batch)
		r.Items = append(r.Items, o.adviseAll(batch, func(share float64) { reach(1 + share) })...)
	}
	if r.ClusterName = source.Cluster(); source.ThroughTidemark {
		r.Source = "Tidemark"
	}
	r.finish()
	return r, failures.common()
}

// adviseAll lets go of each history once it is used.
func (o *options) adviseAll(services []*advise.Service, progress func(share float64)) []item {
	items := make([]item, len(services))
	var group errgroup.Group
	var mu sync.Mutex
	done := 0
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, service := range services {
		group.Go(func() error {
			advice := advise.Advise(service, o.Options)
			if items[i].Item = advice.Item; o.output == "html" {
				items[i].Plots = plotsOf(advice)
			}
			if object := service.Subject.Object; object != nil {
				items[i].apiVersion = object.GetAPIVersion()
			}
			*service = advise.Service{}
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(float64(done) / float64(len(services)))
			return nil
		})
	}
	_ = group.Wait() // none fails
	return items
}

// failures tells a source that does not work, as with refused keys, from services that have no history.
type failures struct {
	first    error
	anyWorks bool
}

func (f *failures) add(services []*advise.Service) {
	for _, service := range services {
		if service.Problem == nil && (service.Target.Kind == "Deployment" || service.Target.Kind == "StatefulSet") {
			for _, past := range service.History.Metrics {
				f.anyWorks = f.anyWorks || past.Err == nil
			}
			f.first = cmp.Or(f.first, service.History.Metrics["cpu"].Err)
		}
	}
}

func (f *failures) common() error {
	if f.anyWorks || f.first == nil {
		return nil
	}
	return fmt.Errorf("no history could be fetched: %w", f.first)
}
