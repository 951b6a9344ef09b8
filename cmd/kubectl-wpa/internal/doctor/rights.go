package doctor

import (
	"cmp"
	"context"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tidemark-autoscaler/tidemark/cmd/kubectl-wpa/internal/inspect"
)

var accessReviews = authorizationv1.SchemeGroupVersion.WithResource("subjectaccessreviews")

// right is one verb on one resource.
type right authorizationv1.ResourceAttributes

// rights takes verbs separated by spaces, and a resource as in "deployments.apps/scale".
func rights(verbs, resource, namespace, name string) []right {
	resource, subresource, _ := strings.Cut(resource, "/")
	parsed := schema.ParseGroupResource(resource)
	var all []right
	for verb := range strings.FieldsSeq(verbs) {
		all = append(all, right{Verb: verb, Group: parsed.Group, Resource: parsed.Resource, Subresource: subresource, Namespace: namespace, Name: name})
	}
	return all
}

func (r right) String() string {
	words := r.Verb + " " + schema.GroupResource{Group: r.Group, Resource: r.Resource}.String()
	if r.Subresource != "" {
		words += "/" + r.Subresource
	}
	if r.Name != "" {
		words += " named " + r.Name
	}
	return words + " in " + cmp.Or(r.Namespace, "the whole cluster")
}

type subject struct {
	user   string
	groups []string
}

func serviceAccount(namespace, name string) subject {
	return subject{"system:serviceaccount:" + namespace + ":" + name, []string{"system:serviceaccounts", "system:serviceaccounts:" + namespace, "system:authenticated"}}
}

// lacking returns those of wanted that the cluster denies.
func (e *examination) lacking(ctx context.Context, who subject, wanted []right) ([]string, error) {
	var denied []string
	for _, right := range wanted {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&authorizationv1.SubjectAccessReview{
			TypeMeta: metav1.TypeMeta{APIVersion: accessReviews.GroupVersion().String(), Kind: "SubjectAccessReview"},
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: who.user, Groups: who.groups, ResourceAttributes: (*authorizationv1.ResourceAttributes)(&right),
			},
		})
		if err != nil {
			return nil, err
		}
		answer, err := e.Client.Resource(accessReviews).Create(ctx, &unstructured.Unstructured{Object: content}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		review, err := inspect.Decode[authorizationv1.SubjectAccessReview](answer)
		if err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			denied = append(denied, right.String())
		}
	}
	return denied, nil
}
