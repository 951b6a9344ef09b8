package lint

import (
	"slices"
	"strings"

	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
)

// readScaledObject reads KEDA's autoscaler, whose HPA is not usually in a manifest.
func (o *object) readScaledObject() {
	target := load.TargetOf(o.Object)
	o.target = findings.Target{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name}
	o.ownHPA = load.HPANameOf(o.Object)
	o.rival = o.target.Name != "" && o.Object.GetAnnotations()["autoscaling.keda.sh/paused"] != "true"
	var err error
	if o.triggers, err = load.Triggers(o.Object); err != nil {
		o.add(findings.RefusedByAPIServer.From(err))
	}
}

func (in *input) judgeScaledObject(o *object) {
	// A target that is shared with an HPA or a WPA is left for that one to report.
	rivals := in.rivalsOf(o)
	if rivals.Count > 0 && !slices.ContainsFunc(rivals.Names, func(label string) bool { return !strings.HasPrefix(label, load.ScaledObjectKind) }) {
		o.add(findings.TargetIsShared(o.target, rivals))
	}
	for _, trigger := range o.triggers {
		var named findings.Source
		if copies := in.resolve(triggerReference(trigger), o); len(copies) == 1 && copies[0].query.Problem == "" {
			named.Summary = copies[0].query
		}
		o.add(trigger.Findings(o.target, named)...)
	}
}
