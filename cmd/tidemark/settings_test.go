package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// settingRow matches | `NAME` | `DEFAULT` |, where the default may be absent.
var settingRow = regexp.MustCompile("(?m)^\\| `(--[a-z0-9-]+|[A-Z0-9_]+)` \\| (?:`([^`]*)` )?\\|")

func TestSettingsPageIsTrue(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]string{}
	for _, row := range settingRow.FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = row[2]
	}

	settings := newOptions()
	variables := map[string]bool{}
	record := func(name string) (string, bool) {
		variables[name] = true
		return "", false
	}
	_, _ = ownNamespace(record, "") // only what it looks up matters
	if err := settings.advisor.Complete(record); err != nil {
		t.Fatal(err)
	}

	flags := newCommand(record).Flags()
	for name, statedDefault := range documented {
		switch flag := flags.Lookup(strings.TrimPrefix(name, "--")); {
		case flag == nil && !variables[name]:
			t.Errorf("%s is documented, but is no setting", name)
		case flag != nil && strings.Trim(flag.DefValue, "[]") != statedDefault:
			t.Errorf("%s defaults to %q, but is documented with %q", name, flag.DefValue, statedDefault)
		}
	}

	expectDocumented := func(name string) {
		if _, found := documented[name]; !found {
			t.Errorf("%s is missing from docs/settings.md", name)
		}
	}
	for name := range variables {
		expectDocumented(name)
	}
	groups := settings.flags()
	for _, group := range []string{generalFlags, advisorFlags, loggingFlags} {
		groups.FlagSet(group).VisitAll(func(flag *pflag.Flag) { expectDocumented("--" + flag.Name) })
	}
}
