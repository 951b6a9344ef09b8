package v1alpha1_test

import (
	"testing"

	"github.com/tidemark-autoscaler/tidemark/test/crdschema"
	"github.com/tidemark-autoscaler/tidemark/test/shareddata"
)

func TestCRDKeepsDatadogsSchema(t *testing.T) {
	crdschema.Compare(t, "../../../manifests/crds/datadoghq.com_datadogmetrics.yaml", shareddata.Path(t, "reference/datadogmetrics-crd.yaml"))
}
