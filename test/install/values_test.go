package install

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/controlplane"
)

// These rest on rendering alone: the control plane has no cert-manager or Prometheus operator.
func TestValuesRender(t *testing.T) {
	const register = "- --register-external-metrics"
	for name, test := range map[string]struct {
		flags     string
		want, not []string
	}{
		"defaults": {
			want: []string{"replicas: 2", register, "name: tidemark-protect-crds"},
			not:  []string{"name: " + externalMetricsAPI, "hostNetwork", "insecureSkipTLSVerify", "--tls-cert-file", "NetworkPolicy", "monitoring.coreos.com", "ad.datadoghq.com"},
		},
		"without placement": {
			flags: "--set=placement.enabled=false",
			want:  []string{"- --placement=false"},
			not:   []string{"tidemark-placement", "resources: [nodes"},
		},
		"trial": {
			flags: "--set=dryRun=true,monitoring.prometheusRule.enabled=true",
			want:  []string{"replicas: 1", "- --dry-run", "alert: TidemarkDown"},
			not:   []string{register, "alert: TidemarkNoLeader"},
		},
		"cert-manager": {
			flags: "--set=tls.issuerRef.name=internal,monitoring.serviceMonitor.enabled=true",
			want:  []string{"inject-ca-from: shop/tidemark", "secretName: tidemark-tls", "- tidemark.shop\n", "--tls-cert-file", `name: "tidemark-tls"`},
			not:   []string{"[secrets]", "tidemark-certificates", "keep caBundle current"},
		},
		"own certificate": {
			flags: "--set=tls.secretName=mine --values=" + tempFile(t, "tls: {caBundle: '-----BEGIN CERTIFICATE-----'}"),
			want:  []string{`secretName: "mine"`, "caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t"},
			not:   []string{"[secrets]", "cert-manager"},
		},
		"monitoring": {
			flags: "--set=monitoring.serviceMonitor.enabled=true,monitoring.serviceMonitor.labels.release=stack," +
				"monitoring.prometheusRule.enabled=true,monitoring.datadogAnnotations=true",
			want: []string{"serverName: tidemark.shop.svc", "release: stack", "alert: TidemarkNoLeader", "$labels.wpa_name", `"openmetrics_endpoint":"https://%%host%%:8443/metrics"`},
		},
		"dashboard": {
			flags: "--set=monitoring.grafanaDashboard.enabled=true",
			want:  []string{`grafana_dashboard: "1"`, `tidemark.json: "{\n  \"uid\": \"tidemark\"`, "{{wpa_name}}"},
		},
		"in front of KEDA": {
			flags: "--values=" + chart + "/examples/keda-delegate.yaml --set=delegates[0].clientCertSecret=client",
			want: []string{"--delegate=url=https://keda-operator-metrics-apiserver.keda.svc,ca-file=/etc/tidemark/delegate-0/ca.crt," +
				"selector-key=scaledobject.keda.sh/name,cert-file=/etc/tidemark/delegate-0/tls.crt,key-file=/etc/tidemark/delegate-0/tls.key"},
		},
		"behind KEDA": {
			flags: "--values=" + chart + "/examples/keda-proxy.yaml",
			want:  []string{"name: keda-datadog-reader"},
			not:   []string{register, "kind: ClusterRole, name: tidemark-registration"},
		},
		"a trial that registers": {
			flags: "--set=dryRun=true,externalMetrics.register=true",
			want:  []string{register, "kind: ClusterRole, name: tidemark-registration"},
		},
		"an access token": {
			flags: "--set=keys.apiKey=",
			want:  []string{"--app-key-file"},
			not:   []string{"api-key"},
		},
		"private GKE": {
			flags: "--set=port=10250,networkPolicy.enabled=true,monitoring.datadogAnnotations=true",
			want:  []string{"--secure-port=10250", "containerPort: 10250", "{port: 10250,", "%%host%%:10250/metrics", "port: 8443, targetPort: https"},
		},
		"EKS with an overlay network": {
			flags: "--set=hostNetwork=true",
			want:  []string{"hostNetwork: true", "dnsPolicy: ClusterFirstWithHostNet", "maxUnavailable: 1, maxSurge"},
		},
		"before admission policies": {
			flags: "--kube-version=1.29.0",
			not:   []string{"ValidatingAdmissionPolicy"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rendered := release{t, "shop"}.helm("template", append(strings.Fields(test.flags), "--set=installCRDs=false")...)
			_, err := controlplane.Decode(rendered)
			must(t, err)
			for _, text := range test.want {
				if !strings.Contains(rendered, text) {
					t.Errorf("%q is missing", text)
				}
			}
			for _, text := range test.not {
				if strings.Contains(rendered, text) {
					t.Errorf("%q is present", text)
				}
			}
		})
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"dryrun=true":                 "'dryrun' not allowed",
		"port=443":                    "/port",
		"port=10250,hostNetwork=true": "the kubelet's",
		"replicas=0":                  "/replicas",
		"site=https://datadoghq.eu":   "/site",
		"delegates[0].url=http://foo": "/delegates/0/url",
		"tls.secretName=mine":         "tls.secretName and tls.caBundle go together",
		"tls.secretName=mine,tls.issuerRef.name=internal": "set only one",
	} {
		_, err := release{t, "shop"}.tryHelm("template", "--set="+setting)
		expectRefusal(t, err, want)
	}
}

func TestEveryValueIsDocumented(t *testing.T) {
	text, err := os.ReadFile(chart + "/values.yaml")
	must(t, err)
	page, err := os.ReadFile("../../docs/install.md")
	must(t, err)
	for _, match := range regexp.MustCompile(`(?m)^(\w+):`).FindAllStringSubmatch(string(text), -1) {
		if !regexp.MustCompile("`" + match[1] + "[`.]").Match(page) {
			t.Errorf("docs/install.md does not mention the value %s", match[1])
		}
	}
}
