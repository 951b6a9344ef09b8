package install

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// network stands in for kube-proxy. It takes a connection for a Service to the
// loopback port of one of its ready pods, so no cluster address is ever dialled.
type network struct {
	t    *testing.T
	kube kubernetes.Interface
	// listeners maps a pod's "IP:port" to the loopback address of its program.
	listeners sync.Map
}

// serveAPIServer returns the flag that has kube-apiserver reach Services through n.
// It asks for none before a test has set n.kube and registered an APIService.
func (n *network) serveAPIServer() string {
	folder, err := os.MkdirTemp("", "egress") // a socket's path is limited to about 100 bytes
	must(n.t, err)
	socket := filepath.Join(folder, "socket")
	listener, err := net.Listen("unix", socket)
	must(n.t, err)
	server := &http.Server{Handler: n, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	n.t.Cleanup(func() {
		must(n.t, server.Close())
		must(n.t, os.RemoveAll(folder))
	})
	return "--egress-selector-config-file=" + tempFile(n.t, fmt.Sprintf(`---
{apiVersion: apiserver.k8s.io/v1beta1, kind: EgressSelectorConfiguration,
		egressSelections: [{name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}]}`, socket))
}

// ServeHTTP answers CONNECT.
func (n *network) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	pod, err := n.dial(request.Context(), "tcp", request.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	if caller, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n") // a failure ends the copying too
		join(caller, pod)
	}
}

// forward returns a loopback address that leads to a Service.
func (n *network) forward(address string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(n.t.Context(), func() { _ = listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			if pod, err := n.dial(n.t.Context(), "tcp", address); err == nil {
				go join(caller, pod)
			} else {
				_ = caller.Close()
			}
		}
	}()
	return listener.Addr().String(), nil
}

func join(a, b net.Conn) {
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pass(a, b)
	pass(b, a)
}

// dial takes a Service's cluster IP or DNS name, with its port.
func (n *network) dial(ctx context.Context, protocol, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	services, err := n.kube.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, service := range services.Items {
		name := service.Name + "." + service.Namespace
		index := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return strconv.Itoa(int(p.Port)) == port })
		if index >= 0 && slices.Contains([]string{service.Spec.ClusterIP, name, name + ".svc"}, host) {
			local, err := n.pick(ctx, &service, service.Spec.Ports[index].Name)
			if err != nil {
				return nil, err
			}
			return new(net.Dialer).DialContext(ctx, protocol, local)
		}
	}
	return nil, fmt.Errorf("no Service has the address %s", address)
}

func (n *network) pick(ctx context.Context, service *corev1.Service, portName string) (string, error) {
	list, err := n.kube.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name})
	if err != nil {
		return "", err
	}
	for _, slice := range list.Items {
		for _, port := range slice.Ports {
			for _, endpoint := range slice.Endpoints {
				local, listens := n.listeners.Load(fmt.Sprint(endpoint.Addresses[0], ":", *port.Port))
				if listens && *port.Name == portName && ptr.Deref(endpoint.Conditions.Ready, false) {
					return local.(string), nil
				}
			}
		}
	}
	return "", fmt.Errorf("no ready pod listens behind the Service %s/%s", service.Namespace, service.Name)
}
