package advise

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/plugin"
	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/scenario"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// writePatches gives each service a manifest, which Kustomize takes as a patch and `kubectl patch` as a
// patch file. They go to files under a folder, or else one after another to the output.
func (r *report) writePatches(env plugin.Environment, folder string, forecasts bool) error {
	files, err := r.files(forecasts)
	if err == nil && folder != "" {
		err = refuseToReplace(folder, files)
	}
	if err != nil {
		return err
	}
	for _, f := range files {
		if folder == "" {
			_, err = fmt.Fprintf(env.Out, "---\n# File: %s\n%s", f.name, f.content)
		} else {
			err = writeFile(env.Out, filepath.Join(folder, f.name), f.content)
		}
		if err != nil {
			return err
		}
	}
	fmt.Fprintln(env.ErrOut, r.summary())
	for _, note := range r.Notes {
		fmt.Fprintln(env.ErrOut, "note:", note)
	}
	return nil
}

// refuseToReplace protects earlier patches. A new one lacks the changes that are already in the cluster, so it would undo them.
func refuseToReplace(folder string, files []file) error {
	for _, f := range files {
		path := filepath.Join(folder, f.name)
		if earlier, err := os.ReadFile(path); err == nil && !bytes.Equal(earlier, f.content) {
			return fmt.Errorf("%s exists, and replacing it could undo an earlier change; delete it, or give another --output-dir", path)
		}
	}
	return nil
}

func writeFile(out io.Writer, path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(path, content, 0o666); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, path)
	return err
}

type file struct {
	name    string
	content []byte
}

// fileName escapes, as an HPA's name may have any character.
func (i item) fileName(kind, name string) string {
	return url.QueryEscape(i.Namespace) + "/" + kind + "-" + url.QueryEscape(name) + ".yaml"
}

func (i item) file() (file, error) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "# %s: %s\n", i.Verdict, i.Reason)
	manifest, kind, named := maps.Clone(i.Patch), "hpa", i.Target.Name
	if i.Autoscaler == nil {
		text.WriteString("# This is a whole HPA. Take spec.replicas out of the Deployment's manifest, or each apply resets the count.\n")
	} else {
		kind, named = scenario.ShortKind(i.Autoscaler.Kind), i.Autoscaler.Name
		manifest["apiVersion"], manifest["kind"], manifest["metadata"] = i.apiVersion, i.Autoscaler.Kind, load.Object{"namespace": i.Namespace, "name": named}
	}
	if i.ManagedBy != "" {
		fmt.Fprintf(&text, "# It is managed by %s, so make this change in its source.\n", printable.Text(i.ManagedBy))
	}
	err := plugin.WriteYAML(&text, manifest)
	return file{i.fileName(kind, named), text.Bytes()}, err
}
