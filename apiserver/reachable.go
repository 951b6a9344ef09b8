package apiserver

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/certificates"
	"github.com/tidemark-autoscaler/tidemark/apiserver/internal/registrar"
	"github.com/tidemark-autoscaler/tidemark/internal/registration"
)

// keepReachable gives serving the certificate from Tidemark's Secret, unless flags
// have supplied one. The function that it returns keeps that and the APIServices current.
func (o *Options) keepReachable(serving *genericapiserver.SecureServingInfo, deps Dependencies) (func(context.Context), error) {
	core, err := corev1client.NewForConfig(deps.Cluster.Config)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	cluster, err := dynamic.NewForConfig(deps.Cluster.Config)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	events := record.NewBroadcaster()
	recorder := events.NewRecorder(scheme.Scheme, corev1.EventSource{Component: name})
	keeper, err := certificates.New(context.Background(), certificates.Config{
		Service:     certificates.Service{Namespace: deps.Namespace, Name: o.serviceName},
		APIServices: []string{registration.Advisor, registration.ExternalMetrics},
		Supplied:    serving.Cert,
		Cluster:     cluster,
		Secrets:     core,
		Events:      recorder,
		Registerer:  deps.Registry,
		Clock:       deps.Clock,
	})
	if err != nil {
		events.Shutdown()
		return nil, fmt.Errorf("%w; check POD_NAMESPACE, --service-name and Tidemark's Role, or supply a certificate with --tls-cert-file", err)
	}
	serving.Cert = keeper.Certificate()
	holder := &registrar.Registrar{
		Service: registration.Service{Namespace: deps.Namespace, Name: o.serviceName}, Register: o.register,
		Cluster: cluster, Events: recorder, Clock: deps.Clock,
	}
	return func(ctx context.Context) {
		events.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events("")})
		defer events.Shutdown()
		var both sync.WaitGroup
		both.Go(func() { keeper.Run(ctx) })
		both.Go(func() { holder.Run(ctx) })
		both.Wait()
	}, nil
}
