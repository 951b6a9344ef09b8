package lint

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/lint"
	"github.com/tidemark-autoscaler/tidemark/cmd/internal/version"
)

// These are the parts of SARIF 2.1.0 that code scanners read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID string `json:"id"`
	}
	sarifResult struct {
		RuleID  string `json:"ruleId"`
		Level   string `json:"level"`
		Message struct {
			Text string `json:"text"`
		} `json:"message"`
		Locations [1]sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// sarifText keeps users' text from being read as a link or as a placeholder.
var sarifText = strings.NewReplacer("[", `\[`, "]", `\]`, `\`, `\\`, "{", "{{", "}", "}}")

func (r *Report) writeSARIF(out io.Writer) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := sarifDriver{Name: "kubectl-wpa lint", Version: version.String(), Rules: []sarifRule{}}
	for _, f := range r.Findings {
		if rule := (sarifRule{f.Code}); !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := sarifResult{RuleID: f.Code, Level: strings.ToLower(string(f.Severity)), Locations: [1]sarifLocation{locate(f)}}
		result.Message.Text = sarifText.Replace(strings.TrimPrefix(subject(f)+": ", ": ") + f.Message)
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = driver
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(sarifLog{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run}})
}

// locate prefers a Helm template, which is what a repository holds. The lines of
// its output are not its own, so the finding is put at its start.
func locate(f lint.Finding) (location sarifLocation) {
	file := cmp.Or(f.Template, f.File)
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	location.Physical.Artifact.URI, location.Physical.Region.StartLine = uri.String(), max(f.Line, 1)
	if f.Template != "" {
		location.Physical.Region.StartLine = 1
	}
	return location
}
