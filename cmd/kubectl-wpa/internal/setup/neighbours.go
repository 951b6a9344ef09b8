package setup

import (
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/version"
)

// KEDAPatchingFlag, when false, keeps KEDA's operator from writing the APIService's caBundle.
const KEDAPatchingFlag = "enable-apiservice-patching"

// KEDADefaultCertificates names the Secret with KEDA's authority, unless a flag names another.
const KEDADefaultCertificates = "kedaorg-certs"

var firstKEDAWithPatchingFlag = version.MajorMinor(2, 20)

// Program is a Deployment, and the container by whose image it was recognised.
type Program struct {
	*Deployment
	Container Container
}

// Runs reports whether it is meant to have any pod.
func (p Program) Runs() bool { return p.Spec.Replicas > 0 }

// Neighbours are the programs that Tidemark replaces or works beside, running or not.
type Neighbours struct {
	WPAControllers, ClusterAgents, DatadogOperators, KEDAOperators []Program
}

// FindNeighbours goes by the names of images.
func FindNeighbours(deployments []Deployment) Neighbours {
	var found Neighbours
	for i := range deployments {
		for _, container := range deployments[i].Spec.Template.Spec.Containers {
			program := Program{&deployments[i], container}
			switch name, _ := container.image(); {
			case strings.HasPrefix(name, "watermarkpodautoscaler"):
				found.WPAControllers = append(found.WPAControllers, program)
			case name == "cluster-agent", name == "datadog-cluster-agent":
				found.ClusterAgents = append(found.ClusterAgents, program)
			case name == "datadog-operator", name == "operator" && strings.Contains(container.Image, "datadog"):
				found.DatadogOperators = append(found.DatadogOperators, program)
			case name == "keda":
				found.KEDAOperators = append(found.KEDAOperators, program)
			}
		}
	}
	return found
}

// ProvidesMetrics reports whether a Cluster Agent has its external metrics provider on.
func ProvidesMetrics(agent Program) bool {
	enabled, _ := strconv.ParseBool(agent.Container.Variable("DD_EXTERNAL_METRICS_PROVIDER_ENABLED"))
	return enabled
}

// PatchesAPIService reports whether KEDA's operator puts its authority in the
// APIService's caBundle, wherever that points. With cert-manager it has none.
func PatchesAPIService(operator Program) bool {
	var set pflag.FlagSet
	patches, hasAuthority := set.Bool(KEDAPatchingFlag, true, ""), set.Bool("enable-cert-rotation", true, "")
	return operator.Runs() && (operator.Container.parseFlags(&set) != nil || *patches && *hasAuthority)
}

// LacksPatchingFlag reports whether KEDA's operator is known to be so old that it would exit on the flag.
func LacksPatchingFlag(operator Program) bool {
	_, tag := operator.Container.image()
	for _, text := range []string{tag, operator.Labels["app.kubernetes.io/version"]} {
		if parsed, err := version.ParseGeneric(text); err == nil {
			return parsed.LessThan(firstKEDAWithPatchingFlag)
		}
	}
	return false
}

// StopPatching says how to keep KEDA's operator away from the APIService.
func StopPatching(operator Program) string {
	if LacksPatchingFlag(operator) {
		return "upgrade KEDA to 2.20 or later, whose operator can be told not to; or have cert-manager issue its certificates (certificates.certManager.enabled=true in its chart)"
	}
	return "start it with --" + KEDAPatchingFlag + "=false (certificates.operator.apiServicePatching.enabled=false in its chart), which needs KEDA 2.20 or later"
}

// KEDACertificates names the Secret with KEDA's authority.
func KEDACertificates(operator Program) string {
	var set pflag.FlagSet
	name := set.String("cert-secret-name", KEDADefaultCertificates, "")
	if operator.Container.parseFlags(&set) != nil || !isName(*name) {
		return KEDADefaultCertificates
	}
	return *name
}
