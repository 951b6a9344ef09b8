// Package plugin holds what the subcommands of kubectl-wpa share.
package plugin

import (
	"cmp"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/cmd/internal/version"
)

// FieldManager names the plugin in the managedFields of what it writes.
const FieldManager = "kubectl-wpa"

// Environment is all that a subcommand touches outside itself.
type Environment struct {
	genericiooptions.IOStreams
	// Connect is called once a cluster is needed, so that the rest works with no kubeconfig.
	Connect func() (Cluster, error)
	Clock   clock.PassiveClock
	Getenv  func(string) string
}

// Cluster is the one that kubectl's flags and the kubeconfig choose.
type Cluster struct {
	// Client is untyped, so that an object which fits no Go type can still be read.
	Client    dynamic.Interface
	Discovery discovery.ServerResourcesInterface
	// Metadata reads objects without their content.
	Metadata metadata.Interface
	// Config holds the user's credentials.
	Config *rest.Config
	// Context names the kubeconfig context that is in use.
	Context, Namespace string
	// NamespaceGiven says that Namespace came from --namespace, not from the context.
	NamespaceGiven bool
	// CacheDir is kubectl's; empty for no cache.
	CacheDir string
	// Flags chose this cluster over the default one, so a command that is printed for it needs them too.
	Flags []string
}

// ClusterFlags returns those of --kubeconfig and --context that were given, each before its value.
func ClusterFlags(flags *genericclioptions.ConfigFlags) (words []string) {
	if *flags.KubeConfig != "" {
		words = append(words, "--kubeconfig", *flags.KubeConfig)
	}
	if *flags.Context != "" {
		words = append(words, "--context", *flags.Context)
	}
	return words
}

// Connector returns an Environment's Connect, which reads flags when it is called.
func Connector(flags *genericclioptions.ConfigFlags) func() (Cluster, error) {
	return func() (cluster Cluster, err error) {
		config, err := flags.ToRESTConfig()
		if err != nil {
			return Cluster{}, err
		}
		config.UserAgent = "kubectl-wpa/" + version.String()
		// Requests go one at a time. At the default of 5 a second, switching
		// 1,000 WPAs during an incident would take over three minutes.
		config.QPS = -1
		if cluster.Client, err = dynamic.NewForConfig(config); err != nil {
			return Cluster{}, err
		}
		if cluster.Discovery, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
			return Cluster{}, err
		}
		if cluster.Metadata, err = metadata.NewForConfig(config); err != nil {
			return Cluster{}, err
		}
		cluster.Config, cluster.CacheDir, cluster.Flags = config, *flags.CacheDir, ClusterFlags(flags)
		kubeconfig, _ := flags.ToRawKubeConfigLoader().RawConfig() // which ToRESTConfig has read
		cluster.Context = cmp.Or(*flags.Context, kubeconfig.CurrentContext)
		cluster.Namespace, cluster.NamespaceGiven, err = flags.ToRawKubeConfigLoader().Namespace()
		return cluster, err
	}
}
