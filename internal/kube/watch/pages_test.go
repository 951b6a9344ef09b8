package watch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// pagedPods is a cluster that cannot stream a list, and that loses one page's request.
type pagedPods struct {
	count, failAt        int
	sent, trimmed, whole int
	watchedFrom          chan string
}

func (p *pagedPods) List(_ context.Context, options metav1.ListOptions) (*corev1.PodList, error) {
	first, _ := strconv.Atoi(options.Continue)
	if first >= p.failAt {
		p.failAt = p.count
		return nil, errors.New("connection reset")
	}
	page, end := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}, p.count
	if options.ResourceVersion != "0" && options.Limit > 0 && first+int(options.Limit) < end {
		end = first + int(options.Limit)
		page.Continue = strconv.Itoa(end)
	}
	for i := first; i < end; i++ {
		page.Items = append(page.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("web-", i)}})
	}
	p.sent += len(page.Items)
	p.whole = max(p.whole, p.sent-p.trimmed)
	return page, nil
}

func (p *pagedPods) Watch(_ context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	if options.SendInitialEvents != nil {
		return nil, errors.New("not supported")
	}
	p.watchedFrom <- options.ResourceVersion
	return apiwatch.NewFake(), nil
}

func TestAListIsTrimmedPageByPageAndSeenOnlyWhole(t *testing.T) {
	cluster := &pagedPods{count: 1100, failAt: 500, watchedFrom: make(chan string, 1)}
	pods := Builtin(nil, func(string) *pagedPods { return cluster }, func(pod *corev1.Pod) *metav1.ObjectMeta {
		cluster.trimmed++
		return new(Identity(pod))
	}, Options[*metav1.ObjectMeta]{})
	go pods.Run(t.Context())

	cache.WaitForCacheSync(t.Context().Done(), pods.HasSynced)
	if _, found := pods.Get("shop", "web-1099"); !found || len(pods.List("shop")) != cluster.count {
		t.Errorf("synced with %d of %d pods", len(pods.List("shop")), cluster.count)
	}
	if version := <-cluster.watchedFrom; cluster.whole > smallestPage || version != "7" {
		t.Errorf("held %d whole pods at once, and watched from version %q", cluster.whole, version)
	}
}
