package scalehistory

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func decided(at int64, from, to int32) record {
	return record{Time: at, From: from, To: to, Manager: "own", Decided: true}
}

func watched(at int64, from, to int32, manager string, generation int64) record {
	return record{Time: at, From: from, To: to, Manager: manager, ByOther: manager != "own", Target: 1, Generation: generation, generationBefore: generation - 1}
}

func late(at int64, count int32, generation int64) record {
	r := watched(at, 0, count, "kubectl", generation)
	r.Late = true
	return r
}

func polled(at int64, from, to int32) record {
	return record{Time: at, From: from, To: to, ByOther: true}
}

// story tells the scales that reports add up to, oldest first. Each report meets the others as they were stored.
func story(reports []record) string {
	var records []record
	for _, report := range reports {
		records = decode(encode(add(records, report)))
	}
	var told []string
	for _, r := range slices.Backward(records) {
		text := fmt.Sprintf("%d>%d %s", r.From, r.To, r.Manager)
		if r.Decided {
			text += "!"
		}
		if r.Late {
			text += " late"
		}
		told = append(told, text)
	}
	return strings.Join(told, ", ")
}

func TestAFightIsToldTheSameInAnyOrderAndHoweverOften(t *testing.T) {
	var permute func(done, left []record)
	permute = func(done, left []record) {
		if len(left) == 0 {
			const want = "2>4 own!, 4>2 argocd, 2>4 own!"
			if got := story(slices.Concat(done, done)); got != want {
				t.Fatalf("got %s, want %s, from %+v", got, want, done)
			}
		}
		for i := range left {
			permute(append(slices.Clone(done), left[i]), slices.Delete(slices.Clone(left), i, i+1))
		}
	}
	permute(nil, []record{decided(100, 2, 4), watched(101, 2, 4, "own", 2), watched(105, 4, 2, "argocd", 3), decided(115, 2, 4), watched(115, 2, 4, "own", 4)})
}

func TestReportsNeitherInventNorDoubleAScale(t *testing.T) {
	first, dryRun := watched(100, 2, 4, "kubectl", 2), decided(100, 2, 4)
	dryRun.DryRun, dryRun.Manager = true, ""
	relisted, replaced := watched(900, 2, 6, "own", 3), late(900, 7, 9)
	relisted.generationBefore, replaced.Target = 1, 2
	for name, c := range map[string]struct {
		reports []record
		want    string
	}{
		"two replicas see one scale":           {[]record{first, watched(400, 2, 4, "kubectl", 2)}, "2>4 kubectl"},
		"two scales in one second":             {[]record{watched(100, 4, 3, "helm", 3), first}, "2>4 kubectl, 4>3 helm"},
		"a person does what a dry run advised": {[]record{dryRun, first}, "2>4 !, 2>4 kubectl"},
		"a person makes the same scale":        {[]record{first, decided(110, 2, 4)}, "2>4 kubectl, 2>4 own!"},
		"a watch that was cut off":             {[]record{decided(100, 2, 4), decided(200, 4, 6), relisted}, "2>4 own!, 4>6 own!"},
		"a poll sees the autoscaler's scale":   {[]record{decided(100, 2, 4), polled(101, 2, 4), polled(130, 4, 9)}, "2>4 own!, 4>9 "},
		"or only what came after it":           {[]record{decided(100, 2, 4), polled(101, 2, 9)}, "2>4 own!, 4>9 "},
		"the next leader polls it too":         {[]record{polled(100, 2, 4), polled(115, 2, 4)}, "2>4 "},
		"a status that two replicas read":      {slices.Repeat([]record{polled(100, 4, 2), decided(100, 2, 4)}, 2), "4>2 , 2>4 own!"},
		"a watch that resumes minutes later":   {[]record{decided(100, 2, 4), decided(200, 4, 6), watched(400, 2, 4, "own", 2), watched(400, 4, 6, "own", 3)}, "2>4 own!, 4>6 own!"},
		"ahead of that of the HPA":             {[]record{watched(400, 2, 4, "own", 2), decided(100, 2, 4)}, "2>4 own!"},
		"a decision long after a lost one":     {[]record{watched(100, 2, 4, "own", 2), watched(200, 4, 2, "helm", 3), decided(400, 2, 4)}, "2>4 own, 4>2 helm, 2>4 own!"},
		"a new leader scales at once":          {[]record{first, decided(900, 7, 5), late(900, 7, 3)}, "2>4 kubectl, 4>7 kubectl late, 7>5 own!"},
		"a restart with no history":            {[]record{late(900, 7, 9)}, ""},
		"a restart after a new template":       {[]record{first, late(900, 4, 9)}, "2>4 kubectl"},
		"a restart after a scale":              {[]record{first, late(900, 7, 3), late(950, 7, 3)}, "2>4 kubectl, 4>7 kubectl late"},
		"its watch event comes after all":      {[]record{first, late(900, 7, 3), watched(900, 4, 7, "kubectl", 3)}, "2>4 kubectl, 4>7 kubectl"},
		"a restart with another target":        {[]record{first, replaced}, "2>4 kubectl"},
		"a cache that lags behind the history": {[]record{first, late(900, 2, 1)}, "2>4 kubectl"},
		"or behind a decision":                 {[]record{first, decided(899, 4, 6), late(900, 4, 2)}, "2>4 kubectl, 4>6 own!"},
	} {
		if got := story(c.reports); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
