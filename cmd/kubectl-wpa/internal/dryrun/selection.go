package dryrun

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
)

// selection says which WPAs a command is about.
type selection struct {
	names         []string
	labels        string
	all           bool
	allNamespaces bool
}

func (s *selection) addFlags(fs *pflag.FlagSet) {
	fs.StringVarP(&s.labels, "selector", "l", "", "Only the WPAs with these labels, such as team=shop,tier!=db")
	fs.StringVar(&s.labels, "label-selector", "", "The same as --selector") // as Datadog's plugin spells it
	fs.BoolVar(&s.all, "all", false, "Every WPA in the namespace")
	fs.BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
}

func (s *selection) validate() error {
	if len(s.names) > 0 && (s.labels != "" || s.all || s.allNamespaces) {
		return errors.New("names cannot be combined with --selector, --all or --all-namespaces")
	}
	if _, err := labels.Parse(s.labels); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	return nil
}

// isDeliberate is false where a shell variable that was meant to select turned out blank.
func (s *selection) isDeliberate() bool {
	selector, err := labels.Parse(s.labels)
	return len(s.names) > 0 || s.all || err != nil || !selector.Empty()
}

func (s *selection) find(ctx context.Context, cluster plugin.Cluster) ([]unstructured.Unstructured, error) {
	namespace := cluster.Namespace
	if s.allNamespaces {
		namespace = metav1.NamespaceAll
	}
	client := cluster.Client.Resource(wpav1alpha1.Resource).Namespace(namespace)
	if len(s.names) == 0 {
		list, err := client.List(ctx, metav1.ListOptions{LabelSelector: s.labels})
		if apierrors.IsNotFound(err) {
			return nil, errors.New("this cluster has no WatermarkPodAutoscaler CRD; check --context, or install Tidemark")
		}
		if err != nil {
			return nil, err
		}
		return list.Items, nil
	}
	var found []unstructured.Unstructured
	for _, name := range s.names {
		wpa, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", namespace, name, err)
		}
		found = append(found, *wpa)
	}
	return found, nil
}

func (s *selection) nothingFound(cluster plugin.Cluster) string {
	if s.allNamespaces {
		return "no WPAs found"
	}
	return "no WPAs found in namespace " + cluster.Namespace
}
