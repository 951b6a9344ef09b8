// Package setup finds out how Tidemark, Datadog's programs and KEDA are
// installed, and who owns their objects. It writes nothing.
package setup

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Deployments is the resource of Deployment.
var Deployments = appsv1.SchemeGroupVersion.WithResource("deployments")

// Deployment has the fields that tell which program runs, and how.
type Deployment struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas int32 `json:"replicas"`
		Template struct {
			metav1.ObjectMeta `json:"metadata"`
			Spec              struct {
				ServiceAccountName string      `json:"serviceAccountName"`
				Containers         []Container `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status appsv1.DeploymentStatus `json:"status"`
}

func (d *Deployment) String() string { return d.Namespace + "/" + d.Name }

// RollingOut reports whether pods may run that do not have the present spec.
func (d *Deployment) RollingOut() bool {
	return d.Status.ObservedGeneration < d.Generation || d.Status.UpdatedReplicas < d.Status.Replicas
}

// Container is one of a Deployment's.
type Container struct {
	Name    string   `json:"name"`
	Image   string   `json:"image"`
	Command []string `json:"command"`
	Args    []string `json:"args"`
	// Env may have keys written out, so it is read only by Variable, and never printed.
	Env []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
}

// Variable returns "" for one that is unset, or that comes from another object.
func (c Container) Variable(name string) (value string) {
	for _, variable := range c.Env {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}

// image returns the last part of the image's repository, and its tag.
func (c Container) image() (name, tag string) {
	reference, _, _ := strings.Cut(c.Image, "@")
	name, tag, _ = strings.Cut(reference[strings.LastIndex(reference, "/")+1:], ":")
	return name, tag
}

// parseFlags reads the flags that are defined in set. It passes over all others,
// and over the program and any launcher that the command names first.
func (c Container) parseFlags(set *pflag.FlagSet) error {
	set.ParseErrorsAllowlist.UnknownFlags = true
	set.SetInterspersed(true)
	set.SetOutput(io.Discard)
	return set.Parse(slices.DeleteFunc(slices.Concat(c.Command, c.Args), func(word string) bool { return word == "--" }))
}
