package certificates

// Service is the Kubernetes Service in front of the replicas.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (s Service) secretName() string { return s.Name + "-certificates" }

// aggregatorName is the name that kube-apiserver verifies, whatever it dials.
func (s Service) aggregatorName() string { return s.Name + "." + s.Namespace + ".svc" }

// dnsNames includes SERVICE.NAMESPACE, which KEDA's proxy mode dials.
func (s Service) dnsNames() []string {
	return []string{s.aggregatorName(), s.aggregatorName() + ".cluster.local", s.Name + "." + s.Namespace, s.Name}
}
