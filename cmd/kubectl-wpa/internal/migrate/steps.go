package migrate

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/metricname"
)

const (
	protectCommand  = "kubectl wpa migrate protect"
	takeoverCommand = "kubectl wpa migrate takeover"

	// agentProvider is the part of the datadog chart's values that sets up the Cluster Agent's provider.
	agentProvider   = "clusterAgent.metricsProvider"
	operatorGivesUp = "spec.features.externalMetricsServer.registerAPIService: false"
)

// plainValue needs no escaping in helm's --set.
var plainValue = regexp.MustCompile(`^[\w.-]+$`)

func (s *survey) nextSteps(ctx context.Context, crdsExposed bool) []step {
	switch {
	case crdsExposed:
		return []step{{"back up the objects, and protect their CRDs.", []string{protectCommand}}}
	case s.tidemark == nil:
		return []step{s.installStep()}
	}
	steps := []step{}
	for _, next := range []*step{s.wpaStep(ctx), s.hpaStep(ctx)} {
		if next != nil {
			steps = append(steps, *next)
		}
	}
	return steps
}

func (s *survey) installStep() step {
	values := []string{"dryRun=true"}
	for _, setting := range [][2]string{{"site", "DD_SITE"}, {"clusterName", "DD_CLUSTER_NAME"}} {
		if len(s.ClusterAgents) > 0 {
			if value := s.ClusterAgents[0].Container.Variable(setting[1]); plainValue.MatchString(value) {
				values = append(values, setting[0]+"="+value)
			}
		}
	}
	return step{"create Tidemark's image, namespace and keys as docs/install.md says, and start a trial.", []string{
		shell("helm", "install", "tidemark", tidemarkChart, "-n", "tidemark", "--wait", "--set", strings.Join(values, ",")) +
			" --set-string image.repository=$REPOSITORY,image.tag=$TAG",
	}}
}

// change returns the command that gives a program's release other values, or a comment where Helm does not own it.
func (s *survey) change(ctx context.Context, d *setup.Deployment, chart string, flags ...string) string {
	owner := setup.OwnerOf(&d.ObjectMeta)
	if owner.IsHelm() {
		return s.findRelease(ctx, owner.Release).upgrade(chart, flags...)
	}
	return fmt.Sprintf("# In %s, do what this does to the chart %s: %s", cmp.Or(owner.Name, "the manifests of "+d.String()), chart, shell(flags...))
}

func scale(d *setup.Deployment, replicas int32) string {
	return shell("kubectl", "-n", d.Namespace, "scale", "deployment", d.Name, fmt.Sprint("--replicas=", replicas))
}

func (s *survey) wpaStep(ctx context.Context) *step {
	var commands []string
	for _, controller := range s.WPAControllers {
		if controller.Runs() {
			commands = append(commands, scale(controller.Deployment, 0))
		}
	}
	switch t := s.tidemark; {
	case t.DryRun:
		return &step{"once `kubectl wpa compare -A` satisfies you, move the WPAs. Each waits two minutes from the controller's last write.",
			append(commands, s.change(ctx, &t.Deployment, tidemarkChart, "--set", "dryRun=false"))}
	case t.NamespaceSelector != "" && len(s.WPAControllers) > 0:
		return &step{"move the WPAs of the other namespaces.", append(commands, s.change(ctx, &t.Deployment, tidemarkChart, "--set", "namespaceSelector="))}
	case len(commands) > 0:
		return &step{"stop Datadog's WPA controller, whose WPAs Tidemark leaves alone.", commands}
	case len(s.WPAControllers) == 0:
		return nil
	}
	controller := s.WPAControllers[0]
	owner := setup.OwnerOf(&controller.ObjectMeta)
	removal := "# Remove " + cmp.Or(owner.Name, "the Deployment "+controller.String()+" and its roles") + ", but no CRD"
	if owner.IsHelm() {
		// Uninstalling a chart that only includes the controller's would take the rest along.
		if release := s.findRelease(ctx, owner.Release); release.revision != nil && release.revision.Chart.Metadata.Name == "watermarkpodautoscaler" {
			removal = shell("helm", "uninstall", release.Name, "-n", release.Namespace)
		} else {
			removal = "# Take the controller out of " + owner.Name
		}
	}
	return &step{"once you will not go back, remove Datadog's WPA controller.", []string{protectCommand, removal}}
}

func (s *survey) hpaStep(ctx context.Context) *step {
	switch {
	case s.external == nil:
		return &step{"nothing serves external metrics. If HPAs are to read them, let Tidemark.", []string{takeoverCommand}}
	case !s.holds():
		return s.takeoverStep(ctx)
	}
	if next := s.letGoStep(ctx); next != nil {
		return next
	}
	if owner := s.otherOwner(); owner.Name != "" {
		return &step{"take the APIService out of " + owner.Name + " if it is still there, and then clear that owner's marks.", []string{takeoverCommand}}
	}
	if !s.tidemark.Register && s.record == nil {
		return &step{"have Tidemark restore the APIService if it is deleted.", []string{takeoverCommand}}
	}
	for _, agent := range s.ClusterAgents {
		if !setup.ProvidesMetrics(agent) {
			continue
		}
		command := s.change(ctx, agent.Deployment, datadogChart, "--set", agentProvider+".enabled=false")
		if isOperators(agent) {
			command = "# In the DatadogAgent, set spec.features.externalMetricsServer.enabled: false"
		}
		description := "once you will not go back, switch off the Cluster Agent's provider, which still spends quota. Leave useDatadogMetrics as it is."
		// Only Helm stores a manifest that shows whether this is done.
		if owner := setup.OwnerOf(&agent.ObjectMeta); owner.Name != "" && !owner.IsHelm() {
			description = "make sure that " + owner.Name + " has registerAPIService off. Then, " + description
		}
		return &step{description, []string{command}}
	}
	return nil
}

func isOperators(agent setup.Program) bool {
	owner := setup.OwnerOf(&agent.ObjectMeta).Name
	return owner == setup.DatadogOperator || strings.HasPrefix(owner, "DatadogAgent")
}

func (s *survey) takeoverStep(ctx context.Context) *step {
	provider := s.external.Spec.Service
	next := &step{Description: "move the HPAs."}
	if isKEDA(provider) {
		next.Description = "if HPAs are to read Datadog's metrics, put Tidemark in front of KEDA. WPAs do not need that."
		if !slices.ContainsFunc(s.tidemark.Delegates, func(d setup.Delegate) bool { return slices.Contains(d.SelectorKeys, metricname.KEDALabel) }) {
			next.Commands = s.delegateToKEDA(ctx)
		}
	}
	for _, operator := range s.KEDAOperators {
		switch {
		case !setup.PatchesAPIService(operator):
		case setup.LacksPatchingFlag(operator):
			return &step{Description: "before the HPAs can move, KEDA's operator must stop writing the APIService: " + setup.StopPatching(operator) + "."}
		default:
			next.Commands = append(next.Commands, s.change(ctx, operator.Deployment, kedaChart, "--set", "certificates.operator.apiServicePatching.enabled=false"))
		}
	}
	if s.otherOwner().Name != setup.DatadogOperator {
		next.Commands = append(next.Commands, takeoverCommand)
		return next
	}
	// Running, the Operator either turns the APIService back or, once told to give it up, deletes it.
	var resume []string
	for _, operator := range s.DatadogOperators {
		if operator.Runs() {
			next.Commands = append(next.Commands, scale(operator.Deployment, 0))
			resume = append(resume, scale(operator.Deployment, operator.Spec.Replicas))
		}
	}
	next.Description = "move the HPAs, with Datadog's Operator paused."
	next.Commands = slices.Concat(next.Commands, []string{takeoverCommand, "# In the DatadogAgent, set " + operatorGivesUp}, resume)
	return next
}

func (s *survey) delegateToKEDA(ctx context.Context) []string {
	provider, secret := s.external.Spec.Service, setup.KEDADefaultCertificates
	if len(s.KEDAOperators) > 0 {
		secret = setup.KEDACertificates(s.KEDAOperators[0])
	}
	url := "https://" + provider.Name + "." + provider.Namespace + ".svc"
	if provider.Port != 0 && provider.Port != 443 {
		url += fmt.Sprint(":", provider.Port)
	}
	flags := []string{"-f", tidemarkChart + "/examples/keda-delegate.yaml"}
	if url != "https://keda-operator-metrics-apiserver.keda.svc" {
		flags = append(flags, "--set", "delegates[0].url="+url)
	}
	upgrade := s.change(ctx, &s.tidemark.Deployment, tidemarkChart, flags...)
	if len(s.tidemark.Delegates) > 0 { // which the file would replace
		upgrade = "# Add the delegate in " + flags[1] + " to Tidemark's others, with the url " + url
	}
	return []string{
		shell("kubectl", "-n", provider.Namespace, "get", "secret", secret, "-o", `jsonpath={.data.ca\.crt}`) + " | base64 -d >keda-ca.crt",
		shell("kubectl", "-n", s.tidemark.Namespace, "create", "configmap", "keda-ca", "--from-file=ca.crt=keda-ca.crt"),
		upgrade,
	}
}

// letGoStep takes the APIService out of a release that still lists it, and whose
// next upgrade would fail or whose removal would delete it.
func (s *survey) letGoStep(ctx context.Context) *step {
	for _, agent := range s.ClusterAgents {
		if owner := setup.OwnerOf(&agent.ObjectMeta); owner.IsHelm() && setup.ProvidesMetrics(agent) {
			if release := s.findRelease(ctx, owner.Release); release.mayListAPIService() {
				return &step{"take the APIService out of " + owner.Name + ". Keep the value for its later upgrades.",
					[]string{release.upgrade(datadogChart, "--set", agentProvider+".registerAPIService=false")}}
			}
		}
	}
	for _, operator := range s.KEDAOperators {
		if owner := setup.OwnerOf(&operator.ObjectMeta); owner.IsHelm() {
			if release := s.findRelease(ctx, owner.Release); release.mayListAPIService() {
				return &step{"take the APIService out of " + owner.Name + ", with the post-renderer in manifests/keda. Its later upgrades need that too.",
					[]string{release.upgrade(kedaChart, "--post-renderer", "drop-apiservice")}}
			}
		}
	}
	return nil
}
