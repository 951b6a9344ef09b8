package doctor

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/setup"
)

func (e *examination) checkInstallation(context.Context) []finding {
	switch {
	case e.absent():
		return []finding{skip("Tidemark is not installed, so these are the checks to make beforehand")}
	case errors.Is(e.tidemarkErr, setup.ErrNoTidemark):
		return []finding{fail("APIService %s points at the Service %s, which selects no Deployment", e.advisor.Name, e.advisor.Spec.Service).
			mend("install Tidemark again, or delete the APIServices that it left behind")}
	case e.tidemark == nil:
		return []finding{couldNotCheck("Tidemark's Deployment", e.tidemarkErr)}
	}
	d := &e.tidemark.Deployment
	state := fmt.Sprintf("Deployment %s has %d of %d replicas ready", d, d.Status.ReadyReplicas, d.Spec.Replicas)
	if e.tidemark.DryRun {
		state += ", as a trial (dryRun=true)"
	}
	const remedy = "see `kubectl -n %s describe pods` and their logs; a missing Secret for the keys keeps a pod from starting"
	switch {
	case d.Spec.Replicas == 0:
		return []finding{fail("%s", state).mend("kubectl -n %s scale deployment %s --replicas=2", d.Namespace, d.Name)}
	case d.Status.ReadyReplicas == 0:
		return []finding{fail("%s", state).mend(remedy, d.Namespace)}
	case d.Status.UpdatedReplicas < d.Status.Replicas:
		return []finding{warn("%s, but its rollout is unfinished, so they may not have the flags that these checks go by", state).mend(remedy, d.Namespace)}
	case d.Status.ReadyReplicas < d.Spec.Replicas:
		return []finding{warn("%s", state).mend(remedy, d.Namespace)}
	}
	return []finding{pass("%s", state)}
}
