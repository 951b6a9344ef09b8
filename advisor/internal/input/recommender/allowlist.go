package recommender

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// endpoint is the part of a URL that decides who is called.
type endpoint struct {
	scheme, host, port string
	segments           []string // still escaped, so that %2F is not taken for a slash
	// shown is safe for errors and metrics: it has no user, password or query.
	shown string
}

// parseEndpoint never quotes raw in an error, as it may hold credentials.
func parseEndpoint(raw string) (endpoint, error) {
	parsed, err := url.Parse(raw)
	if err != nil || defaultPorts[parsed.Scheme] == "" || parsed.Hostname() == "" {
		return endpoint{}, errors.New("is not of the form http[s]://HOST[:PORT][/PATH]")
	}
	// Servers disagree on whether %2F, \ and ; end a segment, so a path that
	// climbs under any of those readings is refused rather than resolved.
	if slices.Contains(splitAny(parsed.Path, `/\;`), "..") {
		return endpoint{}, errors.New(`has ".." in its path; write the path in full`)
	}
	segments := splitAny(parsed.EscapedPath(), "/")
	return endpoint{
		scheme:   parsed.Scheme,
		host:     strings.ToLower(parsed.Hostname()),
		port:     cmp.Or(parsed.Port(), defaultPorts[parsed.Scheme]),
		segments: slices.DeleteFunc(segments, func(segment string) bool { return segment == "." }),
		shown:    parsed.Scheme + "://" + parsed.Host + parsed.EscapedPath(),
	}, nil
}

func splitAny(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

func (e endpoint) covers(other endpoint) bool {
	return e.scheme == other.scheme && e.host == other.host && e.port == other.port &&
		len(e.segments) <= len(other.segments) && slices.Equal(e.segments, other.segments[:len(e.segments)])
}

type allowList []endpoint

func newAllowList(urls []string) (allowList, error) {
	var list allowList
	for i, raw := range urls {
		allowed, err := parseEndpoint(raw)
		if err != nil {
			return nil, fmt.Errorf("--%s number %d %w", allowedURLFlag, i+1, err)
		}
		// These would seem to narrow the entry, and would not.
		if strings.ContainsAny(raw, "?#*") {
			return nil, fmt.Errorf("--%s %s takes no query, fragment or wildcard; every path under it is allowed",
				allowedURLFlag, allowed.shown)
		}
		list = append(list, allowed)
	}
	return list, nil
}

// entryFor returns the first entry that allows called.
func (l allowList) entryFor(called endpoint) (endpoint, error) {
	for _, allowed := range l {
		if allowed.covers(called) {
			return allowed, nil
		}
	}
	return endpoint{}, fmt.Errorf("this URL is not allowed; Tidemark's operator can allow it with --%s", allowedURLFlag)
}
