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
		options.ResourceVersion, options.ResourceVersionMatch = "", "" // the token has the first page's
	}
}

// firstPage satisfies an informer that asks for a version, or for "" as the latest.
func firstPage[T metav1.Object](narrow Options[T], version string) metav1.ListOptions {
	options := metav1.ListOptions{FieldSelector: narrow.FieldSelector, LabelSelector: narrow.LabelSelector}
	if narrow.Numerous && version != "" {
		options.ResourceVersion, options.ResourceVersionMatch = version, metav1.ResourceVersionMatchNotOlderThan
		if version == "0" { // means any as well, but the API server would ignore the limit
			options.ResourceVersion = "1"
		}
	}
	return options
}

// listed carries a trimmed object to the informer, which takes only API objects from a list.
type listed[T metav1.Object] struct{ kept T }

func (l listed[T]) GetObjectMeta() metav1.Object     { return l.kept }
func (l listed[T]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (l listed[T]) DeepCopyObject() runtime.Object   { return l } // what is kept never changes
