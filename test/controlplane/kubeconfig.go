package controlplane

import (
	"context"
	"crypto/x509/pkix"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
)

// tokenLifetime outlasts a demo that is left running.
const tokenLifetime = 30 * 24 * time.Hour

// ServiceAccountToken returns a bearer token for an existing ServiceAccount.
func (c *ControlPlane) ServiceAccountToken(ctx context.Context, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(int64(tokenLifetime.Seconds()))},
	}
	reply, err := c.Kube.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	return reply.Status.Token, nil
}

// ServiceAccountKubeconfig returns the path of a new kubeconfig that acts as an
// existing ServiceAccount.
func (c *ControlPlane) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	token, err := c.ServiceAccountToken(ctx, namespace, name)
	if err != nil {
		return "", err
	}
	return c.writeKubeconfig(name+"-"+rand.String(8), &clientcmdapi.AuthInfo{Token: token})
}

func (c *ControlPlane) userKubeconfig(user string, groups ...string) (string, error) {
	name := strings.TrimPrefix(user, "system:")
	files, err := c.ca.issue(pkix.Name{CommonName: user, Organization: groups}, c.group.Path(name))
	if err != nil {
		return "", err
	}
	return c.writeKubeconfig(name, &clientcmdapi.AuthInfo{ClientCertificate: files.certFile, ClientKey: files.keyFile})
}

func (c *ControlPlane) writeKubeconfig(name string, credentials *clientcmdapi.AuthInfo) (string, error) {
	config := clientcmdapi.NewConfig()
	config.Clusters["local"] = &clientcmdapi.Cluster{Server: c.url, CertificateAuthority: c.ca.certFile}
	config.AuthInfos[name] = credentials
	config.Contexts["local"] = &clientcmdapi.Context{Cluster: "local", AuthInfo: name}
	config.CurrentContext = "local"

	path := c.group.Path(name + ".kubeconfig")
	return path, clientcmd.WriteToFile(*config, path)
}
