package damage

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SharedState returns a ConfigMap of tidemark-state, in the namespace tidemark, with one value in JSON.
func SharedState[Key ~string](key Key, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "tidemark", Name: "tidemark-state-0", Labels: map[string]string{"tidemark.dev/state": "values"}},
		BinaryData: map[string][]byte{"v1.json.gz": Gzip(fmt.Sprintf(`{%q:%s}`, key, value))},
	}
}
