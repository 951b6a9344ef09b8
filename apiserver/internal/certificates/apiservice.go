package certificates

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

const fieldManager = "tidemark"

var apiServiceResource = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

// apiService holds the fields that matter here, which spares a dependency on kube-aggregator.
type apiService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              apiServiceSpec `json:"spec"`
}

type apiServiceSpec struct {
	Service               Service `json:"service,omitzero"`
	CABundle              []byte  `json:"caBundle"`
	InsecureSkipTLSVerify bool    `json:"insecureSkipTLSVerify"`
}

func getAPIService(ctx context.Context, client dynamic.ResourceInterface, name string) (*apiService, error) {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading APIService %s: %w", name, err)
	}
	var api apiService
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &api); err != nil {
		return nil, fmt.Errorf("decoding APIService %s: %w", name, err)
	}
	return &api, nil
}

// setBundle also clears insecureSkipTLSVerify, which a previous provider may have
// left and which is invalid beside a bundle. The resource version makes it fail
// if the APIService has been given to another provider since it was read.
func (a *apiService) setBundle(ctx context.Context, client dynamic.ResourceInterface, bundle []byte) error {
	patch, err := json.Marshal(apiService{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: a.ResourceVersion},
		Spec:       apiServiceSpec{CABundle: bundle},
	})
	if err != nil {
		return err
	}
	if _, err := client.Patch(ctx, a.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager}); err != nil {
		return fmt.Errorf("setting the caBundle of APIService %s: %w", a.Name, err)
	}
	a.Spec.CABundle, a.Spec.InsecureSkipTLSVerify = bundle, false
	return nil
}

// bundleWriter names the field manager that set caBundle, or "" if none has.
func (a *apiService) bundleWriter() string {
	for _, entry := range a.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:caBundle"`)) {
			return entry.Manager
		}
	}
	return ""
}

// isInstalledWith reports whether one Helm release manages both APIServices.
// Helm 4 would fail on a caBundle that Tidemark had written before it.
func (a *apiService) isInstalledWith(other *apiService) bool {
	const name, namespace = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"
	return a.Annotations[name] != "" && a.Annotations[name] == other.Annotations[name] && a.Annotations[namespace] == other.Annotations[namespace]
}

// verify judges a certificate chain as kube-apiserver would.
func (a *apiService) verify(chain []*x509.Certificate, now time.Time) error {
	if a.Spec.InsecureSkipTLSVerify {
		return nil
	}
	roots, intermediates := x509.NewCertPool(), x509.NewCertPool()
	roots.AppendCertsFromPEM(a.Spec.CABundle)
	for _, cert := range chain[1:] {
		intermediates.AddCert(cert)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{
		DNSName: a.Spec.Service.aggregatorName(), Roots: roots, Intermediates: intermediates, CurrentTime: now,
	})
	return err
}

func (a *apiService) reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: apiServiceResource.GroupVersion().String(), Kind: "APIService", Name: a.Name, UID: a.UID}
}
