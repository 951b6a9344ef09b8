package refresh

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

func TestAdHocQueryLivesWhileItIsRead(t *testing.T) {
	w := newWorld(t)
	in := w.install(defaults())
	read, forgotten, adopted := keyOf("read"), keyOf("forgotten"), keyOf("adopted")
	slot := in.Request(w.now, read, "shop")
	in.Request(w.now, forgotten, "shop")
	in.Request(w.now, adopted, "shop")
	w.run(time.Second)
	in.Retain(w.now, adopted, "shop")
	for range 7 {
		w.wantValues(in, []store.Key{read, adopted})
		slot.Touch(w.now, "shop")
		w.run(time.Minute)
	}
	if in.results.Find(forgotten) != nil {
		t.Error("a query that nobody reads is still kept")
	}
}

func TestOneOffNamesDoNotAgeARegularOne(t *testing.T) {
	for _, everySeconds := range []int{1, 30, 100} {
		w := hourlyWorld(t)
		in := w.install(defaults())
		regular := keyOf("keda")
		for second := range 1800 {
			asks := second%everySeconds == 0
			if asks {
				in.Request(w.now, regular, "shop")
			}
			in.Request(w.now, keyOf(fmt.Sprint("absent", second)), "shop")
			w.run(time.Second)
			if !asks || second < 300 {
				continue
			}
			w.wantValues(in, []store.Key{regular})
			if age := w.now.Sub(in.results.Find(regular).Result().Point.Start); age > life {
				t.Fatalf("asked for every %d s, it was served %s old", everySeconds, age)
			}
		}
	}
}
