package apiserver

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	genericoptions "k8s.io/apiserver/pkg/server/options"
	cliflag "k8s.io/component-base/cli/flag"
)

const defaultPort = 8443

// Options are the standard settings of a Kubernetes API server.
type Options struct {
	serving        *genericoptions.SecureServingOptionsWithLoopback
	authentication *genericoptions.DelegatingAuthenticationOptions
	authorization  *genericoptions.DelegatingAuthorizationOptions
	audit          *genericoptions.AuditOptions
	serviceName    string
	register       bool
	profiling      bool
	shutdownDelay  time.Duration
}

// NewOptions returns the defaults: port 8443, and certificates that are kept
// in a Secret.
func NewOptions() *Options {
	serving := genericoptions.NewSecureServingOptions()
	serving.BindPort = defaultPort
	serving.Required = true
	serving.ServerCert.CertDirectory = ""
	return &Options{
		serving:        serving.WithLoopback(),
		authentication: genericoptions.NewDelegatingAuthenticationOptions(),
		authorization:  genericoptions.NewDelegatingAuthorizationOptions(),
		audit:          genericoptions.NewAuditOptions(),
		serviceName:    name,
	}
}

// AddFlags registers the flags, in groups for --help.
func (o *Options) AddFlags(groups *cliflag.NamedFlagSets) {
	serving := groups.FlagSet("serving")
	o.serving.AddFlags(serving)
	serving.Lookup("cert-dir").Usage =
		"Keep a self-signed certificate for localhost in this folder, and use no Secret. For running outside a cluster."
	serving.Lookup("tls-cert-file").Usage =
		"The serving certificate, followed by any intermediates. It is read again when it changes. Without it, Tidemark keeps its own authority."
	serving.StringVar(&o.serviceName, "service-name", o.serviceName,
		"The `name` of Tidemark's Service. Its certificates are kept in the Secret NAME-certificates, and published on the APIServices that point at it.")
	serving.BoolVar(&o.register, "register-external-metrics", o.register,
		"Create the APIService for external.metrics.k8s.io whenever the cluster has none. Another provider's is never changed.")
	serving.BoolVar(&o.profiling, "profiling", o.profiling, "Serve /debug/pprof/ to callers who are authorized for that path.")
	serving.DurationVar(&o.shutdownDelay, "shutdown-delay-duration", o.shutdownDelay,
		"How long to keep serving after SIGTERM, with /readyz failing, so that the Service can stop sending requests.")

	// --kubeconfig stands for the library's two.
	replaced := []string{"authentication-kubeconfig", "authorization-kubeconfig"}
	var delegation pflag.FlagSet
	o.authentication.AddFlags(&delegation)
	o.authorization.AddFlags(&delegation)
	delegation.Lookup("authentication-skip-lookup").Usage =
		"Take the authorities for client certificates and the front proxy from flags alone, not from the cluster."
	delegation.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(replaced, flag.Name) {
			groups.FlagSet("authentication and authorization").AddFlag(flag)
		}
	})

	o.audit.AddFlags(groups.FlagSet("audit"))
}

// Profiling reports whether profiles are served.
func (o *Options) Profiling() bool { return o.profiling }

// Validate checks the settings, without opening a file or a port.
func (o *Options) Validate() error {
	problems := slices.Concat(o.serving.Validate(), o.authentication.Validate(), o.authorization.Validate(), o.audit.Validate())
	if pair := o.serving.ServerCert.CertKey; (pair.CertFile == "") != (pair.KeyFile == "") {
		problems = append(problems, fmt.Errorf("--tls-cert-file %q and --tls-private-key-file %q must be given together", pair.CertFile, pair.KeyFile))
	}
	if len(validation.IsDNS1123Label(o.serviceName)) > 0 {
		problems = append(problems, fmt.Errorf("--service-name %q must be a Service's name alone, with no namespace or port", o.serviceName))
	}
	if o.shutdownDelay < 0 {
		problems = append(problems, fmt.Errorf("--shutdown-delay-duration %v must not be negative", o.shutdownDelay))
	}
	return utilerrors.NewAggregate(problems)
}
