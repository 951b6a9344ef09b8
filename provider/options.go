package provider

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/delegate"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/settings"
)

// Options configure a Provider.
type Options struct {
	settings  *settings.Settings
	delegates delegate.Options
	complete  bool
}

// NewOptions returns the defaults.
func NewOptions() *Options { return &Options{settings: settings.New()} }

// AddFlags adds the provider's flags to a command's.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.settings.AddFlags(flags)
	o.delegates.AddFlags(flags)
}

// Complete fills in from the environment what no flag has set, checks the
// result and reads the key files. Its error is one line that names the setting.
func (o *Options) Complete(lookupEnv func(string) (string, bool)) error {
	err := cmp.Or(o.settings.Complete(lookupEnv), o.delegates.Validate())
	o.complete = err == nil
	return err
}
