package v1alpha1_test

import (
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/crdschema"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

func TestCRDMatchesDatadogs(t *testing.T) {
	crdschema.Compare(t, "../../../../manifests/crds/datadoghq.com_watermarkpodautoscalers.yaml",
		shareddata.Path(t, "reference/watermarkpodautoscalers-crd.yaml"))
}
