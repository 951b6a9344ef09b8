package findings

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tidemark-autoscaler/tidemark/provider/query"
)

// maxWaivers is more than there are codes.
const maxWaivers = 100

// Waivers are the codes that an object's owner has accepted.
type Waivers []string

// WaiversOf reads an object's annotations.
func WaiversOf(annotations map[string]string) Waivers {
	return ParseWaivers(annotations[query.WaiveAnnotation])
}

// ParseWaivers reads the text of query.WaiveAnnotation.
func ParseWaivers(text string) (waivers Waivers) {
	for code := range strings.FieldsFuncSeq(text, func(char rune) bool { return !unicode.IsLetter(char) }) {
		if len(waivers) < maxWaivers {
			waivers = append(waivers, code)
		}
	}
	return waivers
}

// Cover reports whether a code is waived.
func (w Waivers) Cover(code string) bool { return slices.Contains(w, code) }

// Filter removes the findings that are waived, in place.
func (w Waivers) Filter(found []Finding) []Finding {
	return slices.DeleteFunc(found, func(finding Finding) bool { return w.Cover(finding.Code) })
}

// Misspelt points out the waivers that narrowly miss the code of a finding.
func (w Waivers) Misspelt(found []Finding) (misspelt []Finding) {
	for _, waiver := range w {
		if i := slices.IndexFunc(found, func(finding Finding) bool { return IsTypo(waiver, finding.Code) }); i >= 0 {
			misspelt = append(misspelt, MisspeltValue.Warningf("metadata.annotations", "has %.60q in %s, which waives nothing; write %s", waiver, query.WaiveAnnotation, found[i].Code))
		}
	}
	return misspelt
}
