package install

import (
	"strings"
	"testing"
)

const (
	agentValues = "datadog.apiKeyExistingSecret=keys,datadog.appKeyExistingSecret=keys," +
		"clusterAgent.metricsProvider.enabled=true,clusterAgent.metricsProvider.useDatadogMetrics=true"
	agentService = "datadog-cluster-agent-metrics-api"
)

// installDatadog installs the two charts. Both offer the DatadogMonitor CRD, and only one can own it.
func (w *world) installDatadog(agent, controller, namespace string, controllerOwnsMonitors bool) (expectIntact func()) {
	w.t.Helper()
	agentFlags, controllerFlags := "", " --set datadogCRDs.crds.datadogMonitors=false"
	if controllerOwnsMonitors {
		agentFlags, controllerFlags = ",datadog.operator.enabled=false", ""
	}
	w.run(
		"helm install "+agent+" datadog/datadog -n "+namespace+" --create-namespace --wait --set "+agentValues+agentFlags,
		"helm install "+controller+" datadog/watermarkpodautoscaler -n "+namespace+controllerFlags,
	)
	return w.createShop("metric", "hpa", "wpa", "monitor")
}

func TestMigrationByTheManual(t *testing.T) {
	w := newWorld(t, 4)
	expectIntact := w.installDatadog("datadog", "wpa", "datadog", w.helm == 4)
	w.probe("", agentsValue)
	w.prepare()
	w.run(w.manual("guides/migrate", "1. Run a trial")...)
	w.expectHealthy()
	w.expectRefusal("kubectl delete crd "+wpaCRD, "would delete all its objects")
	w.expectRefusal("kubectl delete --raw /apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldSelector=metadata.name="+wpaCRD, "would delete all its objects")

	// The Cluster Agent serves a DatadogMetric of another namespace, and Tidemark does not.
	w.run("kubectl create -n shop -f testdata/shop/foreign.yaml")
	w.expectRefusal("kubectl wpa migrate takeover", "would stop:\n  "+foreignMetric+", for hpa shop/foreign")
	w.run("kubectl delete -n shop -f testdata/shop/foreign.yaml", "kubectl wpa migrate takeover --dry-run")
	w.expectValue("", agentsValue)

	wpas, hpas := w.manual("guides/migrate", "2. Move the WPAs"), w.manual("guides/migrate", "3. Move the HPAs")
	if w.helm == 4 {
		w.run(wpas...)
	}
	w.run(hpas[0])
	// Their release still lists the APIService.
	w.attempt("helm upgrade datadog datadog/datadog -n datadog --reuse-values")
	w.run(hpas...)
	w.expectValue("", tidemarksValue)
	w.run(wpas...)
	w.run("helm rollback tidemark 1 -n tidemark --wait")
	w.run(wpas...)
	w.expectValue("", tidemarksValue)

	w.run(w.manual("guides/migrate", "4. Clean up")...)
	w.expectHealthy()
	if status := w.run("kubectl wpa migrate status"); !strings.Contains(status, "Nothing is left to move") {
		w.t.Errorf("the migration is unfinished:\n%s", status)
	}
	w.expectRefusal("kubectl wpa migrate handback", "has no ready pod")

	w.run(w.manual("guides/migrate", "Going back")...)
	w.expectValue("", agentsValue)
	w.run("helm install wpa datadog/watermarkpodautoscaler -n datadog --set datadogCRDs.crds.datadogMonitors=" + map[int]string{3: "false", 4: "true"}[w.helm])
	w.run(w.manual("install", "Uninstall")...)
	w.expectAPIServices(agentService)
	w.run("helm upgrade datadog datadog/datadog -n datadog --reuse-values")
	w.expectValue("", agentsValue)
	expectIntact()
}

func TestMigrationByStatusAndRemovalOfDatadog(t *testing.T) {
	w := newWorld(t, 3)
	expectIntact := w.installDatadog("dd", "scaler", "monitoring", false)
	stop := w.probe("", agentsValue)
	w.prepare()
	w.followStatus(w.nothingByHand)
	w.expectValue("", tidemarksValue)

	w.run("helm uninstall dd -n monitoring")
	expectIntact()
	w.run("helm upgrade tidemark manifests/chart -n tidemark --reuse-values --wait --set externalMetrics.register=false,port=10250")
	w.expectHealthy()
	stop()

	w.run("kubectl delete apiservice " + externalMetricsAPI + " --wait=false")
	w.expectValue("", tidemarksValue)
	w.run(w.manual("install", "Uninstall")...)
	w.expectAPIServices("")
	expectIntact()
}

// Here Datadog's chart is removed while it still lists the APIService, by someone who has read nothing.
func TestKubectlBesideDatadogsChart(t *testing.T) {
	w := newWorld(t, 3)
	expectIntact := w.installDatadog("datadog", "wpa", "datadog", true)
	stop := w.probe("", agentsValue)
	w.prepare()
	w.run(w.manual("install", "With kubectl or Argo CD")...)
	w.run("kubectl apply -f manifests/install.yaml", "kubectl -n tidemark rollout status deployment/tidemark")
	w.expectAPIServices("tidemark " + agentService)
	w.run("kubectl wpa migrate takeover")
	w.expectValue("", tidemarksValue)
	w.run("kubectl wpa migrate handback", "kubectl wpa migrate handback")
	w.expectValue("", agentsValue)
	w.run("kubectl wpa migrate takeover", "kubectl wpa migrate takeover")
	stop()

	for _, release := range []string{"wpa", "datadog"} {
		if _, err := w.try("helm uninstall " + release + " -n datadog"); err == nil {
			t.Errorf("uninstalling %s did not try to delete a CRD", release)
		}
	}
	w.expectValue("", tidemarksValue)
	w.run("kubectl delete -f manifests/install.yaml")
	w.expectAPIServices("")
	expectIntact()
}

func TestRenderAndApplyBesideDatadogsOperator(t *testing.T) {
	w := newWorld(t, 4)
	w.operatorRegisters.Store(true)
	w.run("helm install operator datadog/datadog-operator -n datadog --create-namespace --wait", "kubectl create -n datadog -f testdata/operators-agent.yaml")
	expectIntact := w.createShop("metric", "hpa", "monitor")
	w.probe("", agentsValue)
	w.prepare()
	sync := w.syncer()
	sync("manifests/chart")
	w.expectAPIServices("tidemark agent-metrics")

	w.expectRefusal("kubectl wpa migrate takeover", "Operator, which would turn it back")
	w.followStatus(func(instruction string) {
		switch {
		case strings.Contains(instruction, "registerAPIService: false"):
			w.operatorRegisters.Store(false)
		case strings.Contains(instruction, "externalMetricsServer.enabled: false"):
			w.run("kubectl -n datadog set env deployment/agent DD_EXTERNAL_METRICS_PROVIDER_ENABLED=false")
		default:
			w.nothingByHand(instruction)
		}
	})
	sync("manifests/chart --set dryRun=true,externalMetrics.register=false")
	w.expectValue("", tidemarksValue)
	w.run("helm upgrade operator datadog/datadog-operator -n datadog --reuse-values", "kubectl wpa migrate protect")

	w.run("kubectl -n datadog set env deployment/agent DD_EXTERNAL_METRICS_PROVIDER_ENABLED=true", "kubectl -n datadog rollout status deployment/agent")
	// Told to give the APIService up, the Operator deletes one that has its label.
	w.run("kubectl wpa migrate handback")
	w.expectValue("", agentsValue)
	w.operatorRegisters.Store(true)
	sync("")
	w.expectAPIServices("agent-metrics")
	w.run("helm uninstall operator -n datadog")
	expectIntact()
}
