package provider

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes/fake"

	"github.com/tidemark-autoscaler/tidemark/internal/autoscaler"
	"github.com/tidemark-autoscaler/tidemark/provider/internal/store"
)

// FuzzStoredResult gives a follower whatever a ConfigMap may hold, and reads it in every way.
func FuzzStoredResult(f *testing.F) {
	const times = `"start":"2027-03-01T12:00:00Z","firstSeen":"2027-03-01T12:01:00Z","lastSeen":"2027-03-01T12:01:00Z"`
	for _, seed := range []string{
		`{"point":{"value":7,` + times + `}}`,
		`{"groups":{"a":{"value":7,` + times + `}}}`,
		`{"point":{"value":7},"groups":{"a":{}}}`,
		`{"point":null,"groups":{},"fault":{"kind":""}}`,
		`{"fault":{"kind":"Late","lag":-9223372036854775808}}`,
		`{"groups":{"a":{}},"fault":{"kind":"Unheard of"}}`,
		`{"point":{"value":-1e308,"start":"9999-12-31T00:00:00Z","slowdown":9223372036854775807,"width":-1,"trend":"?"}}`,
		`{"point":{"value":7,"offset":9223372036854775807,"peak":{"value":9,"offset":-9223372036854775808},"lateness":-1,` + times + `}}`,
	} {
		f.Add([]byte(seed))
	}
	r := newReplica(f, fake.NewClientset(), false)
	metric, grouped := r.use(r.put("m", `{query: "sum:load{*}"}`)), GroupedQuery{namespace, "sum:jobs{*} by {pod}"}
	r.Track(autoscaler.Ref{Kind: autoscaler.KindWPA, Namespace: namespace, Name: "w"}, Needs{Grouped: []GroupedQuery{grouped}})
	groups, _ := r.groupedSource(grouped)

	f.Fuzz(func(t *testing.T, stored []byte) {
		var result store.Result
		if json.Unmarshal(stored, &result) != nil {
			return
		}
		r.inherit(r.keyOf(metric), result)
		r.inherit(groups.key, result)
		r.ReadGrouped(grouped)
		r.scrape()
		longest := r.settings.MaxAge + r.settings.GracePeriod + r.settings.MaxSlowdown
		if sample := r.Read(metric).Sample; sample != nil && (math.IsNaN(sample.Value) || sample.Expires.Sub(r.clock.Now()) > 2*longest) {
			t.Errorf("%s is served as %+v", stored, sample)
		}
	})
}

// The entry is as commit dafa3e1 wrote it.
func TestReleasedResultOpens(t *testing.T) {
	r := newReplica(t, fake.NewClientset(), false)
	metric := r.use(plain("load"))
	start := r.clock.Now().Add(-time.Minute).UTC().Truncate(time.Second)
	stamp := `"` + start.Format(time.RFC3339) + `"`
	var result store.Result
	r.must(json.Unmarshal([]byte(`{"point":{"value":7,"start":`+stamp+`,"width":30000000000,"firstSeen":`+stamp+`,"lastSeen":`+stamp+`},"due":`+stamp+`}`), &result))
	r.inherit(r.keyOf(metric), result)

	want := Sample{Value: 7, Timestamp: start, Settled: start, BucketWidth: 30 * time.Second, Expires: start.Add(2*time.Minute + 100*time.Millisecond)}
	if got := r.Read(metric).Sample; got == nil || *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	encoded, _ := json.Marshal(r.keyOf(metric))
	if want := `{"Query":"avg:load{*}.rollup(30)","Window":300000000000,"Grouped":false}`; string(encoded) != want {
		t.Errorf("the key is hashed as %s, and was as %s", encoded, want)
	}
}
