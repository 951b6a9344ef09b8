package migrate

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
	"github.com/tidemark-autoscaler/tidemark/internal/keep"
)

const (
	revisionKey = "release"
	// maxRevision bounds what a Secret, of 1 MiB at most, may unpack to.
	maxRevision = 256 << 20
)

var documentStart = regexp.MustCompile(`(?m)^---[ \t]*\n`)

// revision is one version of a release as Helm 3 and 4 store it in a Secret:
// JSON, gzipped, in base64. Its values may hold keys, so none of it is printed.
type revision struct {
	secret *corev1.Secret
	// fields are carried over untouched, but for the manifest.
	fields map[string]json.RawMessage

	Namespace string `json:"namespace"`
	Manifest  string `json:"manifest"`
	Chart     struct {
		Metadata struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"metadata"`
	} `json:"chart"`
}

func readRevision(ctx context.Context, cluster plugin.Cluster, stored metav1.ObjectMeta) (*revision, error) {
	secret, err := inspect.Get[corev1.Secret](ctx, cluster.Client.Resource(setup.Secrets).Namespace(stored.Namespace), stored.Name)
	if err != nil {
		return nil, err
	}
	r := &revision{secret: secret}
	var text []byte
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data[revisionKey])))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(unpacked, maxRevision))
	}
	if err != nil || json.Unmarshal(text, &r.fields) != nil || json.Unmarshal(text, r) != nil || r.fields["manifest"] == nil {
		return nil, fmt.Errorf("the Secret %s/%s is not a release as Helm 3 or 4 stores it", stored.Namespace, stored.Name)
	}
	return r, nil
}

// object returns a document of the manifest, if it is of this kind and has one of these names.
func object(document, kind string, names ...string) *unstructured.Unstructured {
	var decoded unstructured.Unstructured
	if !strings.Contains(document, kind) || yaml.Unmarshal([]byte(document), &decoded) != nil ||
		decoded.GetKind() != kind || !slices.Contains(names, decoded.GetName()) {
		return nil
	}
	return &decoded
}

func (r *revision) lists(kind, name string) bool {
	return slices.ContainsFunc(documentStart.Split(r.Manifest, -1), func(document string) bool { return object(document, kind, name) != nil })
}

// drop takes an object out of the manifest, and leaves the rest of it as it is.
func (r *revision) drop(kind, name string) {
	documents := slices.DeleteFunc(documentStart.Split(r.Manifest, -1), func(document string) bool { return object(document, kind, name) != nil })
	r.Manifest = strings.Join(documents, "---\n")
}

// keepCRDs marks these CRDs in the manifest, as a chart that keeps them would, and leaves the rest of it as it is.
func (r *revision) keepCRDs(names []string) error {
	documents := documentStart.Split(r.Manifest, -1)
	for i, document := range documents {
		crd := object(document, "CustomResourceDefinition", names...)
		if crd == nil || crd.GetAnnotations()[keep.HelmPolicy] == keep.HelmKeep {
			continue
		}
		annotations := metav1.ObjectMeta{Annotations: crd.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&annotations, keep.HelmPolicy, keep.HelmKeep)
		crd.SetAnnotations(annotations.Annotations)
		text, err := yaml.Marshal(crd)
		if err != nil {
			return err
		}
		documents[i] = string(text)
		if source, _, _ := strings.Cut(document, "\n"); strings.HasPrefix(source, "#") {
			documents[i] = source + "\n" + documents[i]
		}
	}
	r.Manifest = strings.Join(documents, "---\n")
	return nil
}

// write conflicts if Helm has changed the Secret since it was read.
func (r *revision) write(ctx context.Context, cluster plugin.Cluster) (err error) {
	if r.fields["manifest"], err = json.Marshal(r.Manifest); err != nil {
		return err
	}
	var packed bytes.Buffer
	// Helm's own level, since a large release only just fits in a Secret.
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(packer).Encode(r.fields), packer.Close()); err != nil {
		return err
	}
	r.secret.Data[revisionKey] = base64.StdEncoding.AppendEncode(nil, packed.Bytes())
	return store(ctx, cluster.Client.Resource(setup.Secrets).Namespace(r.secret.Namespace), r.secret)
}
