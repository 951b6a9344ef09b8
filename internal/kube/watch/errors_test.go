package watch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
)

func TestOnlyDenialsAreNotRepeated(t *testing.T) {
	var log strings.Builder
	ctx := klog.NewContext(t.Context(), textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(&log))))
	failed := newErrorLog()
	for range 3 {
		failed(ctx, &cache.Reflector{}, fmt.Errorf("failed to list: %w", apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no rule"))))
		failed(ctx, &cache.Reflector{}, errors.New("connection reset"))
	}
	if strings.Count(log.String(), "no rule") != 1 || strings.Count(log.String(), "connection reset") != 3 {
		t.Errorf("logged:\n%s", &log)
	}
}

// vanishing is a kind that is not found after its first page.
type vanishing struct{ dynamic.ResourceInterface }

func (vanishing) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	if options.Continue != "" {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, "")
	}
	page := &unstructured.UnstructuredList{Items: make([]unstructured.Unstructured, 1)}
	page.SetContinue("more")
	return page, nil
}

func TestAKindThatVanishesBetweenPagesGivesNoList(t *testing.T) {
	keep := func(object *unstructured.Unstructured) *unstructured.Unstructured { return object }
	if list, err := listInPages(t.Context(), optionalResource{vanishing{}}, keep, metav1.ListOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, %v", list, err)
	}
}
