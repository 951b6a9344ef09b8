package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	annotationPrefix         = "wpa.datadoghq.com/"
	annotationLifecycle      = annotationPrefix + "lifecycle-control.enabled"
	annotationSkipOwnerCheck = annotationPrefix + "skip-owner-check"
	annotationLogAttributes  = annotationPrefix + "logs-attributes"

	maxLogAttributesBytes = 4096
)

// Annotations are the settings that a WPA carries outside its spec.
type Annotations struct {
	// LifecycleControl blocks scaling until the DatadogMonitor of the same name is OK.
	LifecycleControl bool
	// SkipOwnerCheck counts every pod that matches the target's selector.
	SkipOwnerCheck bool
	// LogAttributes are alternating keys and values for the WPA's log lines.
	LogAttributes []any
}

// ReadAnnotations ignores an annotation that it cannot read, and says why.
func ReadAnnotations(written map[string]string) (read Annotations, ignored []string) {
	for _, key := range slices.Sorted(maps.Keys(written)) {
		var remedy string
		switch value := written[key]; key {
		case annotationLifecycle:
			var err error
			if read.LifecycleControl, err = strconv.ParseBool(value); err != nil {
				remedy = `write "true" or "false"`
			}
		case annotationSkipOwnerCheck:
			if read.SkipOwnerCheck = value == "true"; !read.SkipOwnerCheck && value != "false" {
				remedy = `write "true" or "false"`
			}
		case annotationLogAttributes:
			read.LogAttributes, remedy = logAttributes(value)
		default:
			if strings.HasPrefix(key, annotationPrefix) {
				remedy = "the known ones are lifecycle-control.enabled, skip-owner-check and logs-attributes"
			}
		}
		if remedy != "" {
			ignored = append(ignored, fmt.Sprintf("annotation %s=%.40q is ignored; %s", key, written[key], remedy))
		}
	}
	return read, ignored
}

func logAttributes(text string) (pairs []any, remedy string) {
	var attributes map[string]any
	if len(text) > maxLogAttributesBytes || json.Unmarshal([]byte(text), &attributes) != nil {
		return nil, fmt.Sprintf("write a JSON object of at most %d bytes", maxLogAttributesBytes)
	}
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		// The text log format quotes values but not keys, so a key could forge a line.
		if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r == '"' || r == '=' }) {
			return nil, "its keys may hold no spaces, quotes or equals signs"
		}
		pairs = append(pairs, key, attributes[key])
	}
	return pairs, ""
}
