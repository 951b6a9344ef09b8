package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

// survey is the cluster as a command found it. A pointer is nil for what does not exist.
type survey struct {
	plugin.Cluster
	setup.Neighbours
	advisor, external *registration.APIService
	tidemark          *setup.Tidemark
	// record is the takeover's ConfigMap.
	record *corev1.ConfigMap
}

func newSurvey(ctx context.Context, env plugin.Environment) (*survey, error) {
	cluster, err := env.Connect()
	if err != nil {
		return nil, err
	}
	s := &survey{Cluster: cluster}
	if s.advisor, err = registration.Get(ctx, s.Client, registration.Advisor); err != nil {
		return nil, err
	}
	if s.external, err = registration.Get(ctx, s.Client, registration.ExternalMetrics); err != nil {
		return nil, err
	}
	deployments := inspect.List[setup.Deployment](ctx, s.Client.Resource(setup.Deployments), metav1.ListOptions{})
	if deployments.Err != nil {
		return nil, fmt.Errorf("finding what runs: %w", deployments.Err)
	}
	s.Neighbours = setup.FindNeighbours(deployments.Items)
	if s.advisor == nil {
		return s, nil
	}
	own := s.own()
	s.tidemark, err = setup.FindTidemark(ctx, s.Client, inspect.Service{Namespace: own.Namespace, Name: own.Name})
	if err != nil && !errors.Is(err, setup.ErrNoTidemark) {
		return nil, fmt.Errorf("finding Tidemark: %w", err)
	}
	if s.record, err = setup.GetIfExists[corev1.ConfigMap](ctx, s.Client, setup.ConfigMaps, own.Namespace, registration.Takeover); err != nil {
		return nil, fmt.Errorf("looking for an earlier takeover: %w", err)
	}
	return s, nil
}

// own is Tidemark's Service. There must be an advisor.
func (s *survey) own() registration.Service { return s.advisor.Spec.Service }

// holds reports whether HPAs read from Tidemark.
func (s *survey) holds() bool { return s.advisor != nil && s.external.PointsAt(s.own()) }

func (s *survey) wpaControllerRuns() bool {
	return slices.ContainsFunc(s.WPAControllers, setup.Program.Runs)
}
