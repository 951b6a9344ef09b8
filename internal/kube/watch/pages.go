package watch

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	smallestPage = 100
	// pageShare lets a page grow to this fraction of what has been read. etcd
	// counts all remaining keys for each page, so pages of one size would cost
	// it the square of the list's length.
	pageShare = 40
)

// listInPages trims each page before it asks for the next. An informer streams
// its list where the cluster can, but otherwise holds every object whole until
// the last has arrived, which takes over ten times the memory of what is kept.
//
// It reads the latest state, which satisfies any version that an informer asks
// for. At version "0", the API server would ignore the limit, and a lagging cache
// could show a target as it was before the last process scaled it.
func listInPages[List, In runtime.Object, T metav1.Object](
	ctx context.Context, client typedClient[List], trim func(In) T, options metav1.ListOptions,
) (runtime.Object, error) {
	all := &metainternalversion.List{}
	for {
		options.Limit = int64(max(smallestPage, len(all.Items)/pageShare))
		page, err := client.List(ctx, options)
		if err != nil {
			return nil, err
		}
		// With a copy of each item, a pointer into one does not keep its whole page alive.
		if err := meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			all.Items = append(all.Items, listed[T]{trim(item.(In))})
			return nil
		}); err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		all.ResourceVersion = position.GetResourceVersion()
		if options.Continue = position.GetContinue(); options.Continue == "" {
			return all, nil
		}
	}
}

// listed carries a trimmed object to the informer, which takes only API objects from a list.
type listed[T metav1.Object] struct{ kept T }

func (l listed[T]) GetObjectMeta() metav1.Object     { return l.kept }
func (l listed[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (l listed[T]) DeepCopyObject() runtime.Object   { return l } // what is kept never changes
