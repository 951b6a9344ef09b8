package recommendations

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

const (
	// watchPeriod is how often a watch looks for changes. Recommendations also
	// change as time passes, so no notification could replace looking.
	watchPeriod = time.Second
	// watchedPerPeriod is the most recommendations for a watch to look at in each period.
	watchedPerPeriod = 1000
	// eventBuffer lets the server send many events in one write, as it flushes only once
	// the channel is empty. Beyond it, a slow reader skips states rather than falling behind.
	eventBuffer = 100
)

func (s *storage) Watch(ctx context.Context, options *metainternalversion.ListOptions) (watch.Interface, error) {
	if err := s.checkSynced(); err != nil {
		return nil, err
	}
	query, opened := newQuery(ctx, options), s.clock.Now()
	list, err := query.run(s.source)
	if err != nil {
		return nil, err
	}
	pending, err := openingEvents(list, options)
	if err != nil {
		return nil, err
	}

	events := make(chan watch.Event, eventBuffer)
	watcher := watch.NewProxyWatcher(events)
	ticker := s.clock.NewTicker(watchPeriod)
	go func() {
		defer close(events)
		defer ticker.Stop()
		shared, leave := s.watched.join(query)
		defer leave()
		for current, waited := (snapshot{RecommendationList: list, taken: opened}), time.Duration(0); ; {
			// Either the next event goes out or, with none left, the clock is awaited.
			var out chan<- watch.Event
			var next watch.Event
			tick := ticker.C()
			if len(pending) > 0 {
				out, next, tick = events, pending[0], nil
			}
			select {
			case <-ctx.Done():
				return
			case <-watcher.StopChan():
				return
			case out <- next:
				pending = pending[1:]
			case <-tick:
				if waited += watchPeriod; waited < periodOf(current) {
					continue
				}
				latest, err := shared.after(current, s.source, s.clock)
				if err != nil {
					pending = []watch.Event{{Type: watch.Error, Object: &apierrors.NewInternalError(err).ErrStatus}}
				} else {
					pending = latest.changesSince(current)
				}
				current, waited = latest, 0
			}
		}
	}()
	return watcher, nil
}

// openingEvents bring a client from the version that it has to current.
func openingEvents(current *v1alpha1.RecommendationList, options *metainternalversion.ListOptions) ([]watch.Event, error) {
	fromScratch := options.ResourceVersion == "" || options.ResourceVersion == "0"
	switch initial := options.SendInitialEvents; {
	case initial != nil && *initial:
		events := each(watch.Added, current.Items)
		if options.AllowWatchBookmarks {
			events = append(events, watch.Event{Type: watch.Bookmark, Object: &v1alpha1.Recommendation{ObjectMeta: metav1.ObjectMeta{
				ResourceVersion: current.ResourceVersion,
				Annotations:     map[string]string{metav1.InitialEventsAnnotationKey: "true"},
			}}})
		}
		return events, nil
	case fromScratch && initial == nil:
		return each(watch.Added, current.Items), nil
	case fromScratch, options.ResourceVersion == current.ResourceVersion:
		return nil, nil
	case parseListVersion(options.ResourceVersion).members == parseListVersion(current.ResourceVersion).members:
		return each(watch.Modified, current.Items), nil
	}
	return nil, errNoHistory()
}

// event copies the object, so that an unread event does not keep a whole list alive.
func event(kind watch.EventType, recommendation v1alpha1.Recommendation) watch.Event {
	return watch.Event{Type: kind, Object: &encodedOnce{Recommendation: &recommendation}}
}

func each(kind watch.EventType, recommendations []v1alpha1.Recommendation) []watch.Event {
	var events []watch.Event
	for _, recommendation := range recommendations {
		events = append(events, event(kind, recommendation))
	}
	return events
}

// changes tells objects apart by UID too, so a WPA that was replaced is deleted and then added.
func changes(before, after []v1alpha1.Recommendation) []watch.Event {
	type identity struct {
		namespace, name string
		uid             types.UID
	}
	identify := func(r *v1alpha1.Recommendation) identity { return identity{r.Namespace, r.Name, r.UID} }

	unmatched := make(map[identity]string, len(before))
	for i := range before {
		unmatched[identify(&before[i])] = before[i].ResourceVersion
	}
	var deletions, updates []watch.Event
	for i := range after {
		id := identify(&after[i])
		switch version, known := unmatched[id]; {
		case !known:
			updates = append(updates, event(watch.Added, after[i]))
		case version != after[i].ResourceVersion:
			updates = append(updates, event(watch.Modified, after[i]))
		}
		delete(unmatched, id)
	}
	for i := range before {
		if _, gone := unmatched[identify(&before[i])]; gone {
			deletions = append(deletions, event(watch.Deleted, before[i]))
		}
	}
	return append(deletions, updates...)
}
