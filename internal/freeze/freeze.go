// Package freeze is the stored form of a cluster-wide pause of scale-down:
// a ConfigMap in Tidemark's namespace that kubectl-wpa writes and the server reads.
package freeze

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Name is the ConfigMap's name.
const Name = "tidemark-freeze"

const (
	version    = "1"
	keyVersion = "version"
	keyUntil   = "until"
	keyReason  = "reason"
)

// Freeze pauses scale-down for every WPA until a set time.
type Freeze struct {
	Until  time.Time
	Reason string
}

// ConfigMap returns the stored form.
func (f Freeze) ConfigMap(namespace string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: Name},
		Data: map[string]string{
			keyVersion: version,
			keyUntil:   f.Until.UTC().Format(time.RFC3339),
			keyReason:  f.Reason,
		},
	}
}

// Parse reads the stored form.
func Parse(stored *corev1.ConfigMap) (Freeze, error) {
	const remedy = "replace it with `kubectl wpa freeze --for`, or remove it with `kubectl wpa freeze --lift`"
	if found := stored.Data[keyVersion]; found != version {
		return Freeze{}, fmt.Errorf("ConfigMap %s/%s has version %.20q, not %q; %s",
			stored.Namespace, stored.Name, found, version, remedy)
	}
	until, err := time.Parse(time.RFC3339, stored.Data[keyUntil])
	if err != nil || until.IsZero() { // a decision takes the zero time for no end
		return Freeze{}, fmt.Errorf("ConfigMap %s/%s has until %.40q, which is not an RFC 3339 time; %s",
			stored.Namespace, stored.Name, stored.Data[keyUntil], remedy)
	}
	return Freeze{Until: until, Reason: stored.Data[keyReason]}, nil
}
