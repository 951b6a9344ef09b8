package statusqueue

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Patcher is a dynamic client for one resource, or a metadata client, whose reply costs less to decode.
type Patcher[Reply metav1.Object] interface {
	Patch(ctx context.Context, name string, kind types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string) (Reply, error)
}

// Replace sets one field of an object that is still at version, and returns the new
// version. Unlike an update, it works on an object whose spec does not decode, and
// cannot touch a field that it did not read.
func Replace[Reply metav1.Object, Value any](
	ctx context.Context, client Patcher[Reply], name, version, path string, value Value, subresources ...string,
) (string, error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	patch, err := json.Marshal([]operation{{"replace", "/metadata/resourceVersion", version}, {"add", path, value}})
	if err != nil {
		return "", err
	}
	patched, err := client.Patch(ctx, name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: FieldManager}, subresources...)
	if err != nil {
		return "", err
	}
	return patched.GetResourceVersion(), nil
}

// ReplaceStatus is Replace for the status subresource.
func ReplaceStatus[Reply metav1.Object, Status any](ctx context.Context, client Patcher[Reply], name, version string, status Status) (string, error) {
	return Replace(ctx, client, name, version, "/status", status, "status")
}
