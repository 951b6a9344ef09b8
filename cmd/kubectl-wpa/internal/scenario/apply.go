package scenario

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	wpav1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/wpa/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/printable"
)

// ShortKind is a kind as kubectl takes it.
func ShortKind(kind string) string {
	switch kind {
	case hpa.Kind:
		return "hpa"
	case wpav1alpha1.Kind:
		return "wpa"
	}
	return strings.ToLower(kind)
}

// HowToApply gives the command that patches an autoscaler, unless something manages that and would undo it.
func HowToApply(clusterFlags []string, kind, namespace, name, managedBy string, patch load.Object) (string, error) {
	if managedBy != "" {
		return printable.Text("It is managed by "+managedBy) + ", so make the change in its source; -o patch prints it.\n", nil
	}
	text, err := json.Marshal(patch)
	target := shellWord(name)
	if namespace != "" {
		target += " -n " + shellWord(namespace)
	}
	for flag := range slices.Chunk(clusterFlags, 2) {
		target += " " + flag[0] + " " + shellWord(flag[1])
	}
	return fmt.Sprintf("To apply it (-o patch prints the patch alone):\n  kubectl patch %s %s --type merge -p %s\n", ShortKind(kind), target, shellWord(string(text))), err
}

var plainWord = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`)

// shellWord keeps text from a manifest one argument, when the command is pasted.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(printable.Text(text), "'", `'\''`) + "'"
}
