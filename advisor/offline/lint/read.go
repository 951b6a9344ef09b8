package lint

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/policy/v1alpha1"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/findings"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/hpa"
	"github.com/tidemark-autoscaler/tidemark/advisor/model/spec"
	"github.com/tidemark-autoscaler/tidemark/advisor/offline/load"
	"github.com/tidemark-autoscaler/tidemark/internal/fields"
)

func (o *object) invalid(err error) { o.addUnlessSaid(findings.InvalidSpec.From(err)) }

func (o *object) readWPA() {
	var err error
	if o.wpaSpec, err = spec.Decode(o.Object); err != nil {
		o.invalid(err)
		return
	}
	policy, err := spec.Compile(&o.wpaSpec)
	if err != nil {
		o.invalid(err)
	} else {
		o.target, o.wpaPolicy = o.wpaSpec.ScaleTargetRef, &policy
	}
	o.add(findings.Review(&o.wpaSpec, &policy, o.Object.GetAnnotations())...)
}

func (o *object) readHPA() {
	decoded, err := load.HPA(o.Object)
	if err != nil {
		o.invalid(err)
		return
	}
	policy, err := hpa.Compile(&decoded.Spec)
	if err != nil {
		o.invalid(err)
		return
	}
	target := decoded.Spec.ScaleTargetRef
	o.target, o.hpaPolicy = findings.Target{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name}, &policy
}

func (o *object) readPolicy() {
	o.extends = spec.Extended(o.Object)
	o.extends.Namespace = o.name.Namespace
	if o.refused() {
		return
	}
	written, err := spec.DecodePolicy(o.Object)
	if err != nil {
		o.invalid(err)
		return
	}
	o.controls, err = spec.CompileControls(&written)
	o.found = findings.BrokenControls(err)
	if protection := written.ScaleInProtection; protection != nil {
		o.add(findings.GroupedQuery("spec.scaleInProtection.query", protection.Query)...)
	}
}

func (o *object) readCapacityProvider() {
	if o.refused() {
		return
	}
	var written policyv1alpha1.CapacityProviderSpec
	if err := (fields.Field{Path: "spec", Value: o.Object.Object["spec"]}).Decode(&written); err != nil {
		o.invalid(err)
		return
	}
	if _, err := metav1.LabelSelectorAsSelector(&written.NodeSelector); err != nil {
		o.add(findings.InvalidSpec.Errorf("spec.nodeSelector", "cannot match nodes; write legal labels, as `kubectl get nodes --show-labels` gives them"))
	}
}

// refused is true of an object that the API server would not store, and so Tidemark would never read.
func (o *object) refused() bool { return len(o.found) > 0 }
