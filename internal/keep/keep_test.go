package keep

import "testing"

func TestAnnotateKeepsArgoCDsOtherOptions(t *testing.T) {
	for before, want := range map[string]string{
		"":                            "Prune=false,Delete=false",
		"Replace=true, Prune=confirm": "Replace=true,Prune=false,Delete=false",
		"Delete=false, Prune=false":   "Delete=false, Prune=false",
	} {
		annotations := map[string]string{argoOptions: before}
		kept := Annotate(annotations)
		if kept[argoOptions] != want || !IsAnnotated(kept) || IsAnnotated(annotations) {
			t.Errorf("%v became %v, want the options %q", annotations, kept, want)
		}
	}
}
