package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

var (
	// Services is the resource of Service.
	Services = corev1.SchemeGroupVersion.WithResource("services")
	// ConfigMaps is the resource of ConfigMap.
	ConfigMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

	// ErrNoTidemark is FindTidemark's error where it could look, and found nothing.
	ErrNoTidemark = errors.New("no Deployment of Tidemark was found")
)

// Tidemark is its Deployment, with the flags that the plugin acts on.
type Tidemark struct {
	Deployment
	DryRun, LeaderElect, AllowCrossNamespace, Placement, Register bool
	NamespaceSelector, CertFile                                   string
	Delegates                                                     []Delegate
}

// ServiceAccount is the name of the pods' account.
func (t *Tidemark) ServiceAccount() string {
	return cmp.Or(t.Spec.Template.Spec.ServiceAccountName, "default")
}

// GetIfExists returns nil, with no error, for an object that does not exist.
func GetIfExists[T any](ctx context.Context, client dynamic.Interface, resource schema.GroupVersionResource, namespace, name string) (*T, error) {
	object, err := inspect.Get[T](ctx, client.Resource(resource).Namespace(namespace), name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// FindTidemark follows the Service of the advisor's APIService. Given none, it
// goes by label, so that half an installation is not taken for none.
func FindTidemark(ctx context.Context, client dynamic.Interface, advisor inspect.Service) (*Tidemark, error) {
	selector := labels.Set{"app.kubernetes.io/name": "tidemark"}
	if advisor.Name != "" {
		service, err := GetIfExists[corev1.Service](ctx, client, Services, advisor.Namespace, advisor.Name)
		if err != nil {
			return nil, err
		}
		if service != nil && len(service.Spec.Selector) > 0 {
			selector = service.Spec.Selector
		}
	}
	listing := inspect.List[Deployment](ctx, client.Resource(Deployments).Namespace(advisor.Namespace), metav1.ListOptions{})
	for _, candidate := range listing.Items {
		if selector.AsSelector().Matches(labels.Set(candidate.Spec.Template.Labels)) {
			return readTidemark(candidate)
		}
	}
	return nil, cmp.Or(listing.Err, ErrNoTidemark)
}

func readTidemark(d Deployment) (*Tidemark, error) {
	found := &Tidemark{Deployment: d}
	var set pflag.FlagSet
	set.BoolVar(&found.DryRun, "dry-run", false, "")
	set.BoolVar(&found.LeaderElect, "leader-elect", true, "")
	set.BoolVar(&found.Placement, "placement", true, "")
	set.BoolVar(&found.AllowCrossNamespace, "allow-cross-namespace-references", false, "")
	set.BoolVar(&found.Register, "register-external-metrics", false, "")
	set.StringVar(&found.NamespaceSelector, "namespace-selector", "", "")
	set.StringVar(&found.CertFile, "tls-cert-file", "", "")
	delegates := set.StringArray("delegate", nil, "")

	containers := d.Spec.Template.Spec.Containers
	if len(containers) == 0 {
		return nil, ErrNoTidemark
	}
	own := max(0, slices.IndexFunc(containers, func(c Container) bool { return c.Name == "tidemark" }))
	if err := containers[own].parseFlags(&set); err != nil {
		return nil, fmt.Errorf("the arguments of Deployment %s: %w", &d, err)
	}
	for _, flag := range *delegates {
		found.Delegates = append(found.Delegates, readDelegate(flag))
	}
	return found, nil
}

// Delegate is what one --delegate flag claims. The server has checked the flag.
type Delegate struct {
	// Host has no port.
	Host                       string
	NamePatterns, SelectorKeys []string
	HasCertificate             bool
}

func readDelegate(flag string) (d Delegate) {
	for field := range strings.SplitSeq(flag, ",") {
		key, value, _ := strings.Cut(field, "=")
		switch value = strings.TrimSpace(value); strings.TrimSpace(key) {
		case "url":
			if address, err := url.Parse(value); err == nil {
				d.Host = strings.ToLower(address.Hostname())
			}
		case "name":
			d.NamePatterns = append(d.NamePatterns, strings.ToLower(value))
		case "selector-key":
			d.SelectorKeys = append(d.SelectorKeys, value)
		case "cert-file":
			d.HasCertificate = true
		}
	}
	return d
}

// DelegateFor returns the delegate that a metric goes to, or nil. Only a selector
// key claims a name that refers to a DatadogMetric. A nil Tidemark has no delegates.
func (t *Tidemark) DelegateFor(name string, selector *metav1.LabelSelector) *Delegate {
	if t == nil || metricname.IsPolicy(name) {
		return nil
	}
	claimsKey := func(key string) bool { return metricname.HasKey(selector, key) }
	claimsName := func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(name))
		return matched && !metricname.IsReference(name)
	}
	for i, d := range t.Delegates {
		if slices.ContainsFunc(d.SelectorKeys, claimsKey) || slices.ContainsFunc(d.NamePatterns, claimsName) {
			return &t.Delegates[i]
		}
	}
	return nil
}
