package manifest_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/manifest"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

const (
	inYAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
	inJSON = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`
)

func utf16(text string) string {
	encoded, _ := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func places(documents []load.Document) string {
	var all []string
	for _, d := range documents {
		all = append(all, fmt.Sprintf("%s/%s@%d", d.Object.GetKind(), d.Object.GetName(), d.Line))
	}
	return strings.Join(all, " ")
}

var forms = []struct{ name, text, want string }{
	{"empty", "", ""},
	{"comments", "# a\n---\n# b\n--- # c\n" + inYAML + "---\n\n---\nnull\n", "Pod/a@5"},
	{"markers", "---\n" + inYAML + "...\n---\n" + inYAML, "Pod/a@2 Pod/a@8"},
	{"Windows", "\ufeff" + strings.ReplaceAll(inYAML+"---\n"+inYAML, "\n", "\r\n"), "Pod/a@1 Pod/a@6"},
	{"joined", inYAML + "---\n\ufeff" + inYAML, "Pod/a@1 Pod/a@6"},
	{"UTF-16", utf16(inYAML), "Pod/a@1"},
	{"flow", "{apiVersion: v1, kind: Pod, metadata: {name: a}}", "Pod/a@1"},
	{"JSON stream", "\n" + inJSON + "\n\n" + inJSON + inJSON + "\n---\n" + inJSON, "Pod/a@2 Pod/a@4 Pod/a@4 Pod/a@6"},
	{"JSON and a tab", inJSON + "\n\t\n", "Pod/a@1"},
	{"JSON escapes", "{\n\t\"apiVersion\": \"v1\", \"kind\": \"Pod\", \"metadata\": {\"name\": \"\\ud83d\\ude00\\/\"}}", "Pod/😀/@1"},
	{"List", "kind: List\nitems:\n- " + inJSON + "\n- kind: List\n  items:\n  - " + inJSON, "Pod/a@3 Pod/a@6"},
	{"typed list", `{"apiVersion": "v1", "kind": "PodList", "items": [` + "\n" + `{"metadata": {"name": "a"}}]}`, "Pod/a@2"},
	{"any kind with items", "kind: list\nitems: [" + inJSON + "]", "Pod/a@2"},
	{"empty list", "apiVersion: v1\nkind: List\nitems:\n", ""},
	{"kind ending in List", "apiVersion: x/v1\nkind: AllowList\n", "AllowList/@1"},
	{"merge", "apiVersion: v1\nkind: Pod\nx: &x {name: b}\nmetadata: {<<: *x, name: a}", "Pod/a@1"},
	{"repeat in another project's kind", inYAML + "  name: b", "Pod/b@1"},
	{"repeat of one value", "apiVersion: autoscaling/v2\nkind: A\nmetadata: {name: a, name: \"a\"}", "A/a@1"},
	{"template in a string", inYAML + "x: a{b:{{ .Values.c }}}", "Pod/a@1"},
}

func TestForms(t *testing.T) {
	for _, form := range forms {
		documents, err := manifest.Read("f", strings.NewReader(form.text))
		if got := places(documents); err != nil || got != form.want {
			t.Errorf("%s: got %q, %v; want %q", form.name, got, err, form.want)
		}
	}
}

func TestValuesAreKubectls(t *testing.T) {
	documents, err := manifest.Read("f", strings.NewReader(inYAML+"spec: {dry: yes, big: 9007199254740993, half: 0.5, day: 2027-01-01}"))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]any{"dry": true, "big": int64(9007199254740993), "half": 0.5, "day": "2027-01-01"}
	if diff := cmp.Diff(want, documents[0].Object.Object["spec"]); diff != "" {
		t.Error(diff)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return text
}

// Each stands from line 6, between two good documents.
var faults = []struct{ text, want string }{
	{"a:\n  b: {{ .Values.b }}\n", "f:7: this is a template"},
	{"a: 1\n{{- if .Values.b }}\nb: 1\n{{- end }}\n", "f:7: this is a template"},
	{"{{- if .Values.b }}\nb: 1\n", "f:6: this is a template"},
	{"a:\n  b: 1\n\tc: 1\n", "f:8: the line is indented with a tab"},
	{"a:\n  b: 1\n  b: 2\napiVersion: autoscaling/v2\n", `f:8: "b" is given again after line 7`},
	{"kind: List\nitems:\n- {apiVersion: tidemark.dev/v1alpha1, a: [{b: [1], b: [2]}]}\n", `f:8: "b" is given again`},
	{"{\"a\": 1,\n\"a\": 2}\n", `f:7: "a" is given again after line 6`},
	{inYAML + inYAML, "f:10: apiVersion is given again after line 6; put a line of ---"},
	{"a: 1\nb: c: d\n", "f:7: this is not valid YAML"},
	{"{\"a\": 1,\n\"b\": 2\n\"c\": 3}\n", "f:8: this is not valid JSON"},
	{"{\"a\": 1,\n\"b\": [\n", "f:7: this is not valid JSON: unexpected end"},
	// kubectl refuses these, or drops a part of them.
	{"%YAML 1.1\n", "f:6: kubectl does not take a %YAML directive"},
	{"%YAML 1.2\n", "f:6: kubectl does not take a %YAML directive"},
	{"---\n\ufeff" + inYAML, "f:7: the line starts with a byte-order mark"},
	{inYAML + "\ufeff" + inYAML, "f:10: the line starts with a byte-order mark"},
	{inYAML + "\x1a\n", "f:10: the line has a ^Z"},
	{"# a\n--- {a: 1}\n", "f:7: invalid Yaml document separator"},
	{inYAML + "...\n" + inYAML, "f:10: more follows the end of a document"},
	{inYAML + "\ufeff---\n" + inYAML, "f:10: the line starts with a byte-order mark"},
	{strings.ReplaceAll(inYAML+"---\n"+inYAML, "\n", "\r") + "\n", "LF or CRLF"},
	{"a: .inf\n", "write a finite number"},
	{"[" + inJSON + "]\n", "f:6: this is a bare list"},
	{"hello\n", "f:6: this is not a Kubernetes object"},
	{"apiVersion: v1\n", "f:6: the object has no kind"},
	{"kind: Pod\n", "f:6: the object has no apiVersion"},
	{"kind: \"\\e[2J\"\n", `f:6: kind is "\x1b[2J"`},
	{"```yaml\n" + inYAML + "```\n", "f:6: the line is a Markdown code fence"},
	{"// a pod\n{\n\"kind\": \"Pod\"}\n", "f:6: neither YAML nor JSON has // comments"},
	{"kind: List\nitems: 3\n", "items is not a list"},
	{"a: &a [*a]\n", "value contains itself"},
	{aliasBomb(), "aliases expand to over the limit of 4 MiB"},
	{"a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101) + "\n", "f:6: values nest deeper than the limit of 100"},
	{"a: " + strings.Repeat("[", 20_000) + "\n", "exceeded max depth"},
	{strings.Repeat(`{"a":`, 20_000) + "\n", "exceeded max depth"},
}

func TestOneBadDocumentHidesNoOther(t *testing.T) {
	for _, fault := range faults {
		documents, err := manifest.Read("f", strings.NewReader(inYAML+"---\n"+fault.text+"---\n"+inYAML))
		failures, _ := errors.AsType[manifest.Errors](err)
		if len(documents) != 2 || len(failures) != 1 || !strings.Contains(err.Error(), fault.want) {
			t.Errorf("%.60q: got %s and %v; want two documents and %q", fault.text, places(documents), err, fault.want)
		}
	}
}

type endless struct{}

func (endless) Read(buffer []byte) (int, error) { return len(buffer), nil }

func TestLimitsOnAFile(t *testing.T) {
	if _, err := manifest.Read("f", endless{}); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("endless input: %v", err)
	}
	if _, err := manifest.Read("f", strings.NewReader(utf16(inYAML)[2:])); err == nil || !strings.Contains(err.Error(), "save it as UTF-8") {
		t.Errorf("no byte-order mark: %v", err)
	}
	for _, dense := range []string{"[" + strings.Repeat("1,", 3_000_000) + "]", strings.Repeat("- - [[[]]]\n", 500_001)} {
		if _, err := manifest.Read("f", strings.NewReader(dense)); err == nil || !strings.Contains(err.Error(), "limit of 3000000 lines, commas") {
			t.Errorf("%.20q: %v", dense, err)
		}
	}
	documents, err := manifest.Read("f", strings.NewReader(`{"apiVersion": "v1", "kind": "PodList", "items": [{}`+strings.Repeat(",{}", 20_005)+"]}"))
	if len(documents) != 20_000 || err == nil || strings.Count(err.Error(), "limit of 20000") != 1 {
		t.Errorf("got %d documents and %v", len(documents), err)
	}
}

func TestLineOf(t *testing.T) {
	for _, text := range []string{
		"kind: A\napiVersion: v1\nspec:\n  list:\n  - a: 1\n  - a: 1\n    b: 2\n",
		"{\"kind\": \"A\",\n\"apiVersion\": \"v1\",\n\"spec\": {\n\"list\": [\n{\"a\": 1},\n{\"a\": 1,\n\"b\": 2}]}}",
	} {
		documents, err := manifest.Read("f", strings.NewReader("# one\n---\n"+text))
		if err != nil {
			t.Fatal(err)
		}
		for path, want := range map[fields.Path]int{"": 3, "spec.list[1].b": 9, "spec.list[1].c": 8, "spec.list[2]": 6, "status": 3} {
			if got := documents[0].LineOf(path); got != want {
				t.Errorf("%q is at line %d, want %d, in %s", path, got, want, text)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"d/b.yml", "d/a.json", "d/notes.txt", "d/sub/c.yaml", "none/notes.txt"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(inJSON), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	sources := func(documents []load.Document) (all []string) {
		for _, document := range documents {
			all = append(all, document.Source)
		}
		return all
	}
	documents, err := manifest.ReadFiles([]string{"absent", "d", "./d/a.json", "none", "-", "d/notes.txt"}, strings.NewReader(inYAML))
	if diff := cmp.Diff([]string{"d/a.json", "d/b.yml", "stdin", "d/notes.txt"}, sources(documents)); diff != "" {
		t.Error(diff)
	}
	if got := fmt.Sprint(err); !strings.HasPrefix(got, "absent: cannot be read: no such file") || !strings.Contains(got, "\nnone: the directory has no") {
		t.Errorf("got %v", err)
	}
	documents, err = manifest.ReadTrees([]string{"."}, nil)
	if diff := cmp.Diff([]string{"d/a.json", "d/b.yml", "d/sub/c.yaml"}, sources(documents)); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, form := range forms {
		f.Add(form.text)
	}
	for _, fault := range faults {
		f.Add(fault.text[:min(len(fault.text), 2000)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := manifest.Read("\x1b", strings.NewReader(text))
		for _, document := range documents {
			// DeepCopy panics on a value that JSON does not have.
			if object := document.Object.DeepCopy(); object.GetKind() == "" || object.GetAPIVersion() == "" || document.LineOf("metadata.name") < 1 {
				t.Errorf("incomplete: %+v", document)
			}
		}
		if err != nil && strings.ContainsFunc(err.Error(), func(char rune) bool { return char != '\n' && unicode.IsControl(char) }) {
			t.Errorf("control characters in %q", err)
		}
	})
}
