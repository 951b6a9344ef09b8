// Package convert is `kubectl wpa convert`, which turns HPAs into dry-run WPAs.
package convert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/convert"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	lintcommand "github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/lint"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

type options struct {
	files    []string
	requests map[string]string
	format   plugin.Format
}

// NewCommand returns the command.
func NewCommand(env plugin.Environment) *cobra.Command {
	o := options{format: "yaml"}
	command := &cobra.Command{
		Use:   "convert (-f FILE | NAME)",
		Short: "Turn an HPA into a dry-run WPA",
		Long: `Print the dry-run WPA that behaves most like an HPA of autoscaling/v1, v2beta1, v2beta2 or v2.
What lint finds, and whatever does not carry over, is named on standard error. Nothing is applied.

A Utilization target needs the pod's requests. They come from --requests, else from the workload
in the same input, else from the cluster. Sidecars that the cluster injects count too.`,
		Example: `  # From manifests, with the Deployment for its requests
  kubectl wpa convert -f hpa.yaml -f deployment.yaml > wpa.yaml

  # Try a WPA beside a running HPA
  kubectl wpa convert worker | kubectl apply -f -`,
		RunE: func(command *cobra.Command, args []string) error { return o.run(command.Context(), env, args) },
	}
	command.Flags().StringSliceVarP(&o.files, "filename", "f", nil, "A file or a directory of YAML or JSON, or - for standard input")
	command.Flags().StringToStringVar(&o.requests, "requests", nil, "What one whole pod requests, such as cpu=500m,memory=1Gi")
	command.Flags().VarP(&o.format, "output", "o", "json or yaml")
	return command
}

func (o *options) run(ctx context.Context, env plugin.Environment, args []string) error {
	pods := podFinder{connect: env.Connect}
	var err error
	if pods.stated, err = parseRequests(o.requests); err != nil {
		return err
	}
	switch {
	case len(o.files) > 0: // a shell turns -f *.yaml into one flag and many arguments
		pods.documents, err = manifest.ReadFiles(append(o.files, args...), env.In)
	case len(args) == 1:
		pods.documents, err = readLive(ctx, env, args[0])
	default:
		err = errors.New("name one HPA of the cluster, or manifests with -f FILE")
	}
	if err != nil {
		return err
	}

	found := lint.Check(pods.documents, nil, "", env.Clock.Now())
	if err := lintcommand.NewReport(found).WriteFindings(env.ErrOut); err != nil {
		return err
	}

	var wpas []*wpav1alpha1.WatermarkPodAutoscaler
	failed := 0
	for _, document := range pods.documents {
		object := document.Object
		if object.GetKind() != "HorizontalPodAutoscaler" {
			continue
		}
		result, err := convert.HPA(object, func(target wpav1alpha1.CrossVersionObjectReference, name corev1.ResourceName) convert.Pod {
			return pods.find(ctx, object.GetNamespace(), target, name)
		})
		if err == nil {
			if err = checkWPA(result.WPA); err != nil {
				result.Notes = nil // which describe that WPA
			}
		}
		if err != nil {
			failed++
			result.Notes = append(result.Notes, "not converted: "+err.Error())
		} else {
			wpas = append(wpas, result.WPA)
		}
		fmt.Fprintln(env.ErrOut, printable.Text(heading(document)))
		for _, note := range result.Notes {
			fmt.Fprintln(env.ErrOut, "  -", printable.Text(note))
		}
	}
	switch err := o.print(env.Out, wpas); {
	case err != nil:
		return err
	case failed > 0:
		return fmt.Errorf("%d of %d HPAs could not be converted", failed, failed+len(wpas))
	case len(wpas) == 0:
		return errors.New("the input holds no HorizontalPodAutoscaler")
	}
	fmt.Fprintln(env.ErrOut, "A dry run only advises. To switch over, delete the HPA and run `kubectl wpa dry-run disable NAME`.")
	return nil
}

// checkWPA refuses a WPA that would not work, as one whose HPA misspelt its target's kind.
func checkWPA(wpa *wpav1alpha1.WatermarkPodAutoscaler) error {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(wpa)
	if err != nil {
		return err
	}
	for _, finding := range lint.Check([]load.Document{{Object: &unstructured.Unstructured{Object: object}}}, nil, "", time.Time{}).Findings {
		if finding.Severity == recommendationv1alpha1.SeverityError {
			return errors.New(finding.Message)
		}
	}
	return nil
}

func heading(document load.Document) string {
	name := fmt.Sprintf("HPA %.320s", cmp.Or(path.Join(document.Object.GetNamespace(), document.Object.GetName()), "without a name"))
	if document.Source == "" {
		return name + ":"
	}
	return fmt.Sprintf("%s (%s:%d):", name, document.Source, document.Line)
}

func readLive(ctx context.Context, env plugin.Environment, argument string) ([]load.Document, error) {
	name := argument
	if strings.ContainsAny(argument, ":/") {
		named, err := inspect.ParseAutoscaler(argument)
		if err != nil || !named.IsHPA {
			return nil, fmt.Errorf("%.80q names no HPA; for a file, write -f before it", argument)
		}
		name = named.Name
	}
	cluster, err := env.Connect()
	if err != nil {
		return nil, err
	}
	object, err := cluster.Client.Resource(inspect.HPAs).Namespace(cluster.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("in namespace %s: %s; for a file, write -f before it", cluster.Namespace, printable.Text(err.Error()))
	}
	// By these, Helm or Argo CD would take the WPA for part of a release, and prune it.
	object.SetLabels(nil)
	return []load.Document{{Object: object}}, nil
}
