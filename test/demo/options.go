package main

import (
	"cmp"
	"errors"
	"flag"
	"time"

	"github.com/tidemark-autoscaler/tidemark/test/stack"
)

type options struct {
	duration  time.Duration
	metric    string
	low, high float64

	apiKey, appKey, site, datadogURL string
}

func (o *options) addFlags(flags *flag.FlagSet) {
	flags.DurationVar(&o.duration, "duration", 0, "end after this long, and fail unless both workloads went up and came down")
	flags.StringVar(&o.metric, "metric", "", "follow this metric in Datadog itself, using DD_API_KEY, DD_APP_KEY and DD_SITE")
	flags.Float64Var(&o.low, "low", 70, "the WPA's low watermark, per replica")
	flags.Float64Var(&o.high, "high", 100, "the WPA's high watermark and the HPA's target, per replica")
	flags.StringVar(&o.datadogURL, "datadog-url", "", "with -metric, a base URL to use instead of DD_SITE")
}

func (o options) validate() error {
	switch {
	case o.duration < 0:
		return errors.New("the duration must not be negative")
	case o.low <= 0 || o.high < o.low:
		return errors.New("the low watermark must be above zero, and no more than the high one")
	case o.usesRealDatadog() && (o.apiKey == "" || o.appKey == ""):
		return errors.New("set DD_API_KEY and DD_APP_KEY to read a metric from Datadog, or name no metric to use the stand-in")
	default:
		return nil
	}
}

// usesRealDatadog ignores keys that merely happen to be in the environment.
func (o options) usesRealDatadog() bool {
	return o.metric != ""
}

func (o options) metricName() string {
	return cmp.Or(o.metric, "demo.requests")
}

func (o options) tidemarkSettings() stack.Settings {
	// Without a Lease, doctor would report that no WPA is scaled.
	const elect = "--leader-elect=true"
	if !o.usesRealDatadog() {
		return stack.Settings{Flags: []string{elect}}
	}
	return stack.Settings{
		// A refresh every second would drain the quota that the organisation shares.
		Flags: []string{elect, "--datadog-url=" + o.datadogURL, "--refresh-period=30s", "--rollup=30s"},
		Env:   []string{"DD_API_KEY=" + o.apiKey, "DD_APP_KEY=" + o.appKey, "DD_SITE=" + cmp.Or(o.site, "datadoghq.com")},
	}
}
