package main

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	cliflag "k8s.io/component-base/cli/flag"
	logsapi "k8s.io/component-base/logs/api/v1"

	"github.com/tidemark-autoscaler/tidemark/advisor"
	"github.com/tidemark-autoscaler/tidemark/apiserver"
	"github.com/tidemark-autoscaler/tidemark/provider"
)

// Groups of flags in --help.
const (
	generalFlags  = "general"
	providerFlags = "external metrics"
	advisorFlags  = "advisor"
	loggingFlags  = "logging"
)

type options struct {
	kubeconfig        string
	leaderElect       bool
	dryRun            bool
	namespaceSelector string

	provider *provider.Options
	advisor  *advisor.Options
	server   *apiserver.Options
	logging  *logsapi.LoggingConfiguration

	// complete fills these in.
	selector  labels.Selector
	cluster   *rest.Config
	namespace string
}

func newOptions() *options {
	return &options{
		leaderElect: true,
		provider:    provider.NewOptions(),
		advisor:     advisor.NewOptions(),
		server:      apiserver.NewOptions(),
		logging:     logsapi.NewLoggingConfiguration(),
	}
}

func (o *options) flags() cliflag.NamedFlagSets {
	var groups cliflag.NamedFlagSets
	general := groups.FlagSet(generalFlags)
	general.StringVar(&o.kubeconfig, "kubeconfig", o.kubeconfig,
		"The `file` that says how to reach the cluster, also for checking callers. Defaults to the pod's ServiceAccount.")
	general.BoolVar(&o.leaderElect, "leader-elect", o.leaderElect,
		"Act only while holding the Lease. Switch it off only where two replicas can never run at once.")
	general.BoolVar(&o.dryRun, "dry-run", o.dryRun,
		"Serve and advise, but write to no WPA, DatadogMetric or target, and take no Lease.")
	general.StringVar(&o.namespaceSelector, "namespace-selector", o.namespaceSelector,
		"Act only in namespaces that match this label `selector`; serve and advise everywhere. Defaults to all.")

	o.provider.AddFlags(groups.FlagSet(providerFlags))
	o.advisor.AddFlags(groups.FlagSet(advisorFlags))
	o.server.AddFlags(&groups)
	addLoggingFlags(o.logging, groups.FlagSet(loggingFlags))
	return groups
}

// complete checks every setting that can be checked without the network.
func (o *options) complete(lookupEnv func(string) (string, bool)) (err error) {
	if err := startLogging(o.logging); err != nil {
		return err
	}
	if o.selector, err = labels.Parse(o.namespaceSelector); err != nil {
		return fmt.Errorf("--namespace-selector %q is not a label selector such as autoscaler=tidemark: %w", o.namespaceSelector, err)
	}
	if err := o.server.Validate(); err != nil {
		return err
	}
	if err := o.provider.Complete(lookupEnv); err != nil {
		return err
	}
	if err := o.advisor.Complete(lookupEnv); err != nil {
		return err
	}
	if o.cluster, err = clusterConfig(o.kubeconfig); err != nil {
		return err
	}
	o.namespace, err = ownNamespace(lookupEnv, serviceAccountNamespaceFile)
	return err
}
