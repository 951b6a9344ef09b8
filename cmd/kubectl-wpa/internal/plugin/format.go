package plugin

import (
	"encoding/json"
	"errors"
	"io"

	"sigs.k8s.io/yaml"
)

// Format is the --output flag of a command that prints a report and not
// Kubernetes objects. The zero value is text for people.
type Format string

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (*Format) Type() string { return "string" }

// Set accepts json and yaml, and as kubectl does, "" for the default.
func (f *Format) Set(value string) error {
	if value != "" && value != "json" && value != "yaml" {
		return errors.New("use json or yaml")
	}
	*f = Format(value)
	return nil
}

// Report is what a command found.
type Report interface {
	WriteText(io.Writer) error
}

// Write prints report in this format.
func (f Format) Write(out io.Writer, report Report) error {
	switch f {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(report)
	case "yaml":
		return WriteYAML(out, report)
	}
	return report.WriteText(out)
}

// WriteYAML prints one document.
func WriteYAML(out io.Writer, document any) error {
	text, err := yaml.Marshal(document)
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}
