package offline

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tidemark-autoscaler/tidemark/advisor/offline/convert"
)

// ConvertedPod is what is known of the pods of an HPA's target.
type ConvertedPod = convert.Pod

// Convert turns an HPA of any version into a dry-run WPA, with notes on what did not carry over.
func Convert(hpa *unstructured.Unstructured, findPod convert.FindPod) (convert.Result, error) {
	return convert.HPA(hpa, findPod)
}
