// Package shards stores entries in a fixed set of ConfigMaps, which the leader
// writes and every replica watches. The names are fixed so that a Role can list them.
package shards

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tidemark-autoscaler/tidemark/internal/kube/statusqueue"
	"github.com/tidemark-autoscaler/tidemark/internal/kube/watch"
)

// MaxSize is for a shard's entries and their names. It leaves room for metadata under the API server's 1 MiB.
const MaxSize = 1000 << 10

// Entries are a ConfigMap's binaryData.
type Entries map[string][]byte

// Shard is one ConfigMap. It is shared, and must not be changed.
type Shard struct {
	metav1.ObjectMeta
	Entries Entries
}

func keep(object *corev1.ConfigMap) *Shard { return &Shard{watch.Identity(object), object.BinaryData} }

// Layout names a set's ConfigMaps: Prefix followed by a number below Count, each with one label.
type Layout struct {
	Prefix            string
	Count             int
	Label, LabelValue string
}

// Name returns that of a shard.
func (l Layout) Name(index int) string { return l.Prefix + strconv.Itoa(index) }

// Holds tells shards from copies of them, which have the label too.
func (l Layout) Holds(name string) bool {
	index, err := strconv.Atoi(strings.TrimPrefix(name, l.Prefix))
	return err == nil && index >= 0 && index < l.Count && name == l.Name(index)
}

// Set is safe for concurrent use, with one writer at a time. Run its Watch before reading.
type Set struct {
	Watch     *watch.Cache[*Shard]
	layout    Layout
	namespace string
	client    typedcorev1.ConfigMapInterface

	mu sync.Mutex
	// written holds the replies to writes, by name, for as long as the watch lags.
	written map[string]*Shard
}

// New relies on its client to send no write once the Lease may have passed to another replica.
func New(kube kubernetes.Interface, namespace string, layout Layout) *Set {
	s := &Set{
		Watch:  watch.Builtin(kube, kube.CoreV1().ConfigMaps, keep, watch.Options[*Shard]{Namespaces: []string{namespace}, LabelSelector: layout.Label}),
		layout: layout, namespace: namespace, client: kube.CoreV1().ConfigMaps(namespace), written: map[string]*Shard{},
	}
	s.Watch.OnChange(func(before, after *Shard) {
		s.mu.Lock()
		defer s.mu.Unlock()
		written := s.written[cmp.Or(after, before).Name]
		if written != nil && (after == nil && before.UID == written.UID || after != nil && !watch.Newer(written.ResourceVersion, after.ResourceVersion)) {
			delete(s.written, written.Name)
		}
	})
	return s
}

// Get returns a shard as it is best known. One that does not exist is empty.
func (s *Set) Get(index int) *Shard {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := s.layout.Name(index)
	seen, exists := s.Watch.Get(s.namespace, name)
	switch written := s.written[name]; {
	case written != nil && (!exists || watch.Newer(written.ResourceVersion, seen.ResourceVersion)):
		return written
	case exists:
		return seen
	}
	return &Shard{}
}

// Update stores what change makes of a shard's entries, unless that is the same.
// The write is conditional, so change may be called again with newer entries.
func (s *Set) Update(ctx context.Context, index int, change func(stored Entries) Entries) error {
	name, stored := s.layout.Name(index), s.Get(index)
	wanted := change(stored.Entries)
	if maps.EqualFunc(wanted, stored.Entries, bytes.Equal) {
		return nil
	}
	reply, err := s.write(ctx, name, stored.ObjectMeta, wanted)
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		// The watch lags, or somebody removed the label that it goes by.
		if reply, err = s.client.Get(ctx, name, metav1.GetOptions{}); err == nil {
			reply, err = s.write(ctx, name, reply.ObjectMeta, change(reply.BinaryData))
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.written, name); err == nil {
		s.written[name] = keep(reply)
	}
	return err
}

func (s *Set) write(ctx context.Context, name string, stored metav1.ObjectMeta, entries Entries) (*corev1.ConfigMap, error) {
	object := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: stored.ResourceVersion, Labels: map[string]string{s.layout.Label: s.layout.LabelValue}},
		BinaryData: entries,
	}
	if stored.Name == "" {
		return s.client.Create(ctx, object, metav1.CreateOptions{FieldManager: statusqueue.FieldManager})
	}
	return s.client.Update(ctx, object, metav1.UpdateOptions{FieldManager: statusqueue.FieldManager})
}
