package main

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
)

func TestCompareWPAs(t *testing.T) {
	term := newTerminalOn(t, "trial.yaml")
	term.run("compare --kinds wpa")
	term.run("compare --kinds wpa -n bank")
	term.run("compare --kinds wpa -n bank --show-all --tolerance-percent 1")
	term.run("compare --kinds wpa -n bank -o json")
	term.run("compare -n empty")
}

func TestCompareValues(t *testing.T) {
	term := newTerminalOn(t, "trial.yaml")
	term.run("compare --kinds datadogmetric,hpa")

	address, authority := serveTidemark(t, "tidemark.autoscaling.svc")
	trust := func(authority []byte) {
		term.put(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1alpha1.advisor.tidemark.dev},
			spec: {service: {namespace: autoscaling, name: tidemark}, caBundle: "`+base64.StdEncoding.EncodeToString(authority)+`"}}`)
	}
	term.run("compare --kinds datadogmetric,hpa --tidemark-url " + address)
	trust(authority)
	term.run("compare --kinds datadogmetric,hpa --show-all --tidemark-url " + address)

	elsewhere, authority := serveTidemark(t, "another.autoscaling.svc")
	trust(authority)
	term.run("compare --kinds hpa --tidemark-url " + elsewhere)

	term.put(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.external.metrics.k8s.io},
		spec: {service: {namespace: autoscaling, name: tidemark}}}`)
	term.run("compare --kinds hpa")

	transcript := strings.NewReplacer(address, "https://TIDEMARK", elsewhere, "https://ELSEWHERE").Replace(term.transcript.String())
	term.transcript.Reset()
	term.transcript.WriteString(transcript)
}

func TestCompareRefusals(t *testing.T) {
	term := newTerminalOn(t, "trial.yaml")
	term.run("compare --tolerance-percent 100")
	term.run("compare --tolerance-percent NaN")
	term.run("compare --kinds pods")
	term.run("compare --tidemark-url http://localhost:8443")
	term.run("compare -o wide")
	term.forbid("get", "apiservices", "")
	term.run("compare")
	term.forbid("list", "datadogmetrics", "shop")
	term.run("compare")
	term.forbid("list", "recommendations", "shop")
	term.run("compare")
}

// serveTidemark answers for the DatadogMetrics and HPAs of trial.yaml.
func serveTidemark(t *testing.T, serverName string) (address string, authority []byte) {
	values := map[string]string{
		"datadogmetric@shop:close": "103", "datadogmetric@shop:apart": "150", "datadogmetric@shop:invalid": "7", "datadogmetric@shop:tiny": "900u",
		"jobs.waiting?queue=mail": "400", "jobs.age": "90",
	}
	failures := map[string]string{"datadogmetric@shop:refused": "BadQuery", "datadogmetric@shop:broken": "NoData", "datadogmetric@shop:rationed": "NoQuota"}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+userToken {
			t.Errorf("%s came with %v", r.URL, r.Header)
		}
		name := strings.TrimSuffix(path.Base(r.URL.Path)+"?"+r.URL.Query().Get("labelSelector"), "?")
		w.Header().Set("Content-Type", "application/json")
		if reason, fails := failures[name]; fails {
			w.WriteHeader(http.StatusInternalServerError)
			fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":500,"reason":%q,"message":"its cause and remedy"}`, reason)
			return
		}
		fmt.Fprintf(w, `{"apiVersion":"external.metrics.k8s.io/v1beta1","kind":"ExternalMetricValueList","items":[{"value":%q}]}`, values[name])
	}))
	authority, key, err := cert.GenerateSelfSignedCertKey(serverName, nil, nil)
	must(t, err)
	pair, err := tls.X509KeyPair(authority, key)
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, authority
}
