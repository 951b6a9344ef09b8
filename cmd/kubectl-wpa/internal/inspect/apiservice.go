package inspect

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// APIServices is the resource of APIService.
var APIServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

const (
	// AdvisorAPIService is always Tidemark's, so it says where Tidemark runs.
	AdvisorAPIService = "v1alpha1.advisor.tidemark.dev"
	// MetricsAPIService is the cluster's one slot for external metrics.
	MetricsAPIService = "v1beta1.external.metrics.k8s.io"
)

// APIService has the few fields that the plugin reads, which avoids a dependency on kube-aggregator.
type APIService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Service               Service `json:"service"`
		CABundle              []byte  `json:"caBundle"`
		InsecureSkipTLSVerify bool    `json:"insecureSkipTLSVerify"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Service is where an APIService points.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (s Service) String() string { return s.Namespace + "/" + s.Name }

// ServerName is the name that kube-apiserver expects in the Service's certificate.
func (s Service) ServerName() string { return s.Name + "." + s.Namespace + ".svc" }
