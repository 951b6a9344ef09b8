package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

var endpointSlices = discoveryv1.SchemeGroupVersion.WithResource("endpointslices")

type handback struct {
	executor
	in            io.Reader
	file          string
	delete, force bool
}

func newHandbackCommand(env plugin.Environment) *cobra.Command {
	h := handback{executor: executor{out: env.Out}, in: env.In}
	command := &cobra.Command{
		Use:   "handback",
		Short: "Have HPAs read their external metrics from the former provider again",
		Long: `Restores the external metrics APIService that takeover saved, in one write. It
refuses while that provider has no ready pod, or cannot serve a metric that an
HPA uses. If reads fail all the same, it turns the APIService back to Tidemark.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			s, err := newSurvey(command.Context(), env)
			if err != nil {
				return err
			}
			return h.run(command.Context(), s)
		},
	}
	h.addFlag(command)
	command.Flags().StringVarP(&h.file, "filename", "f", "", "Take the APIService from this file, or - for standard input, and not from the last takeover")
	command.Flags().BoolVar(&h.delete, "delete", false, "Delete the APIService instead, so that another provider's chart can create its own")
	command.Flags().BoolVar(&h.force, "force", false, "Go ahead although some metrics stop working")
	command.MarkFlagsMutuallyExclusive("filename", "delete")
	return command
}

func (h *handback) run(ctx context.Context, s *survey) error {
	if s.advisor == nil {
		return errNotInstalled
	}
	forget, err := s.forgetTakeover(ctx)
	if err != nil {
		return err
	}
	if h.delete {
		return h.remove(ctx, s, forget)
	}
	former, err := h.former(s)
	switch {
	case err != nil:
		return err
	case s.external != nil && !s.holds():
		return h.finish(ctx, s, former, forget)
	case former == nil:
		return errors.New("no takeover has saved an APIService; give the other provider's with -f, or remove Tidemark's with --delete")
	}

	working, err := h.check(ctx, s, former)
	if err != nil {
		return err
	}
	setup.Untrack(&former.ObjectMeta)
	if s.ownReleaseLists() {
		former.KeepUntilUnlisted()
	}
	if err := h.execute(ctx, []change{{
		fmt.Sprintf("Turn APIService %s to the Service %s, with its own labels and annotations", former.Name, former.Spec.Service),
		func(ctx context.Context) error {
			if err := s.replace(ctx, s.external, former); err != nil {
				return err
			}
			return s.restoreManagers(ctx, former)
		},
	}}); err != nil {
		return err
	}
	if s.external != nil && !h.dryRun && !h.force {
		if err := s.verify(ctx, former.Spec.Service, working); err != nil {
			return s.moveBack(ctx, &h.executor, former, err)
		}
	}
	if err := h.confirm(ctx, s, former.Spec.Service); err != nil {
		return err
	}
	if err := h.execute(ctx, forget); err != nil {
		return err
	}
	if err := h.unlist(ctx, s); err != nil {
		return err
	}
	h.conclude("HPAs read from the Service %s. Let its release list the APIService again before you uninstall Tidemark.", former.Spec.Service)
	return nil
}

// former returns nil where there is neither a file nor a saved APIService.
func (h *handback) former(s *survey) (*registration.APIService, error) {
	if h.file == "" {
		return s.former()
	}
	documents, err := manifest.ReadFiles([]string{h.file}, h.in)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		if document.Object.GetKind() != "APIService" || document.Object.GetName() != registration.ExternalMetrics {
			continue
		}
		api, err := inspect.Decode[registration.APIService](document.Object)
		if err != nil {
			return nil, fmt.Errorf("the APIService in %s: %w", h.file, err)
		}
		if service := api.Spec.Service; service.Namespace == "" || service.Name == "" || api.PointsAt(s.own()) {
			return nil, fmt.Errorf("the APIService in %s must name another provider's Service, with its namespace, in spec.service", h.file)
		}
		return restorable(api), nil
	}
	return nil, fmt.Errorf("%s has no APIService named %s", h.file, registration.ExternalMetrics)
}

// check returns the metrics that work now, or an error if the former provider cannot take them on.
func (h *handback) check(ctx context.Context, s *survey, former *registration.APIService) ([]metric, error) {
	service := former.Spec.Service
	if ready, err := s.isReady(ctx, service); err != nil {
		return nil, err
	} else if !ready {
		return nil, fmt.Errorf("the Service %s is missing or has no ready pod, so every read would fail; %s", service, s.restartAdvice(ctx, service))
	}
	if h.force {
		return nil, nil
	}
	metrics, err := s.metricsInUse(ctx)
	if err != nil {
		return nil, err
	}
	now := readAll(ctx, metrics, s.readAsHPA)
	var stopping []metric
	for _, m := range now.served {
		if m.problem = s.whyNotServedBy(service, m); m.problem != nil {
			stopping = append(stopping, m)
		}
	}
	if len(stopping) > 0 {
		return nil, fmt.Errorf("these metrics work now, and would stop:%s\nNothing was changed. Move their autoscalers to other metrics, or accept the loss with --force", describe(stopping))
	}
	return now.served, now.refusal()
}

func (s *survey) isReady(ctx context.Context, target registration.Service) (bool, error) {
	service, err := setup.GetIfExists[corev1.Service](ctx, s.Client, setup.Services, target.Namespace, target.Name)
	if err != nil || service == nil || service.Spec.Type == corev1.ServiceTypeExternalName {
		return service != nil, err
	}
	listing := inspect.List[discoveryv1.EndpointSlice](ctx, s.Client.Resource(endpointSlices).Namespace(target.Namespace),
		metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + target.Name})
	return slices.ContainsFunc(listing.Items, func(slice discoveryv1.EndpointSlice) bool {
		return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) })
	}), listing.Err
}

func (s *survey) restartAdvice(ctx context.Context, service registration.Service) string {
	for _, agent := range s.ClusterAgents {
		if owner := setup.OwnerOf(&agent.ObjectMeta); agent.Namespace == service.Namespace && owner.IsHelm() && !setup.ProvidesMetrics(agent) {
			return "first run: " + s.findRelease(ctx, owner.Release).upgrade(datadogChart, "--set", agentProvider+".enabled=true,"+agentProvider+".registerAPIService=false")
		}
	}
	return "start that provider first, without its APIService"
}

// whyNotServedBy returns nil unless a provider is known to lack a metric. It
// cannot be asked, since only the holder of the APIService can be reached.
func (s *survey) whyNotServedBy(provider registration.Service, m metric) error {
	isProvider := func(d setup.Delegate) bool {
		return strings.HasPrefix(d.Host+".", provider.Name+"."+provider.Namespace+".")
	}
	delegate := s.tidemark.DelegateFor(m.Name, m.Selector)
	switch {
	case delegate != nil && !isProvider(*delegate):
		return fmt.Errorf("it comes from the delegate %s", delegate.Host)
	case delegate != nil:
		return nil
	case s.tidemark != nil && slices.ContainsFunc(s.tidemark.Delegates, isProvider), isKEDA(provider):
		return fmt.Errorf("it is Tidemark's own, and %s serves only its own metrics", provider)
	case strings.Contains(m.Name, "@") && (!metricname.IsReference(m.Name) || !strings.Contains(m.Name, ":")):
		return errors.New("only Tidemark knows names of this form; the Cluster Agent needs datadogmetric@NAMESPACE:NAME")
	}
	return nil
}

// isKEDA goes by the name that KEDA's chart and manifests give its metrics server.
func isKEDA(provider registration.Service) bool {
	return strings.Contains(provider.Name, "keda")
}

// finish removes what is left of Tidemark's hold on an APIService that points elsewhere already.
func (h *handback) finish(ctx context.Context, s *survey, former *registration.APIService, forget []change) error {
	// An interrupted run may not have tried its move, and the record is the only sign of that.
	if s.record != nil && !h.dryRun && !h.force {
		metrics, err := s.metricsInUse(ctx)
		if err != nil {
			return err
		}
		if err := s.verify(ctx, s.external.Spec.Service, readAll(ctx, metrics, s.readFromTidemark).served); err != nil {
			return fmt.Errorf("%w\nHPAs read from it already. Return to Tidemark with `%s`, or accept the loss with --force", err, takeoverCommand)
		}
	}
	var changes []change
	if s.external.IsOwnedBy(s.own()) {
		freed := restorable(s.external)
		freed.Disown(s.advisor)
		changes = append(changes, change{"Remove Tidemark from the owners of APIService " + freed.Name, func(ctx context.Context) error {
			return s.replace(ctx, s.external, freed)
		}})
	}
	if former != nil && len(former.ManagedFields) > 0 && isManagedByPlugin(s.external) && s.external.PointsAt(former.Spec.Service) {
		changes = append(changes, change{"Give the APIService's fields back to their former managers", func(ctx context.Context) error {
			return s.restoreManagers(ctx, former)
		}})
	}
	if err := h.execute(ctx, append(changes, forget...)); err != nil {
		return err
	}
	if err := h.unlist(ctx, s); err != nil {
		return err
	}
	h.conclude("HPAs read from the Service %s.", s.external.Spec.Service)
	return nil
}

// remove deletes the ConfigMap first, or the server would restore the APIService.
func (h *handback) remove(ctx context.Context, s *survey, changes []change) error {
	if s.external != nil && !s.holds() {
		return fmt.Errorf("the APIService points at the Service %s, so it is not Tidemark's to delete", s.external.Spec.Service)
	}
	if s.tidemark != nil && (s.tidemark.Register || s.tidemark.RollingOut()) {
		return errors.New("the server would create the APIService again; first upgrade Tidemark with externalMetrics.register=false, and wait for its pods")
	}
	if s.external != nil {
		metrics, err := s.metricsInUse(ctx)
		if err != nil {
			return err
		}
		now := readAll(ctx, metrics, s.readAsHPA)
		for i := range now.served {
			now.served[i].problem = errors.New("nothing would serve it")
		}
		if !h.force && (len(now.served) > 0 || now.refusal() != nil) {
			return cmp.Or(now.refusal(), fmt.Errorf("these metrics work now, and would stop:%s\nNothing was changed. Accept the loss with --force", describe(now.served)))
		}
		changes = append(changes, change{"Delete APIService " + s.external.Name, func(ctx context.Context) error {
			return s.Client.Resource(registration.APIServices).Delete(ctx, s.external.Name, metav1.DeleteOptions{
				Preconditions: &metav1.Preconditions{UID: &s.external.UID, ResourceVersion: &s.external.ResourceVersion},
			})
		}})
	}
	if err := h.execute(ctx, changes); err != nil {
		return err
	}
	if err := h.unlist(ctx, s); err != nil {
		return err
	}
	h.conclude("The cluster has no APIService for external metrics.")
	return nil
}
