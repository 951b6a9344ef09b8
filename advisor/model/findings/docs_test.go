package findings_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryCodeIsInTheManual(t *testing.T) {
	source, err := os.ReadFile("finding.go")
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile("../../../docs/findings.md")
	if err != nil {
		t.Fatal(err)
	}
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	for _, code := range codes {
		if !strings.Contains(string(manual), "`"+code[1]+"`") {
			t.Errorf("%s is not described", code[1])
		}
	}
	if len(codes) == 0 {
		t.Error("found no code")
	}
}
