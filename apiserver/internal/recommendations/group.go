// Package recommendations answers requests to advisor.tidemark.dev.
package recommendations

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/utils/clock"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// Scheme holds the group's types.
var Scheme = newScheme()

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	utilruntime.Must(scheme.SetVersionPriority(v1alpha1.GroupVersion))
	utilruntime.Must(scheme.AddFieldLabelConversionFunc(v1alpha1.GroupVersion.WithKind(v1alpha1.Kind), checkField))
	// The library looks for request options under bare v1.
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	return scheme
}

// APIGroup returns the group, ready to install.
func APIGroup(source Source, clock clock.WithTicker) *genericapiserver.APIGroupInfo {
	codecs := serializer.NewCodecFactory(Scheme)
	group := genericapiserver.NewDefaultAPIGroupInfo(v1alpha1.GroupVersion.Group, Scheme, metav1.ParameterCodec, codecs)
	group.NegotiatedSerializer = withoutProtobuf{codecs}
	group.VersionedResourcesStorageMap[v1alpha1.GroupVersion.Version] = map[string]rest.Storage{
		v1alpha1.Resource.Resource: &storage{source: source, clock: clock},
	}
	return &group
}

// withoutProtobuf lets a client that prefers protobuf fall back to JSON. These
// types have no protobuf form, and offering one would earn that client a 406.
type withoutProtobuf struct{ runtime.NegotiatedSerializer }

func (s withoutProtobuf) SupportedMediaTypes() []runtime.SerializerInfo {
	return slices.DeleteFunc(slices.Clone(s.NegotiatedSerializer.SupportedMediaTypes()), func(info runtime.SerializerInfo) bool {
		return info.MediaType == runtime.ContentTypeProtobuf
	})
}
