package recommendations

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// Recommendations are not stored, so a resourceVersion is a digest of content.
// It says whether anything changed, means the same on every replica, and has no
// order. It is never a bare number, so that no client compares two.

// stamp sets the resourceVersion of a recommendation that has none.
func stamp(recommendation *v1alpha1.Recommendation) error {
	digest := fnv.New64a()
	if err := json.NewEncoder(digest).Encode(recommendation); err != nil {
		return apierrors.NewInternalError(err)
	}
	recommendation.ResourceVersion = "r" + strconv.FormatUint(digest.Sum64(), 36)
	return nil
}

// listVersion has two digests, because a watch can make up for changes that it
// missed by sending the objects again, but cannot name one that has gone.
type listVersion struct{ members, contents string }

func versionOf(stamped []v1alpha1.Recommendation) listVersion {
	members, contents := fnv.New64a(), fnv.New64a()
	for i := range stamped {
		_, _ = fmt.Fprintln(members, stamped[i].Namespace, stamped[i].Name) // a hash accepts every write
		_, _ = fmt.Fprintln(contents, stamped[i].ResourceVersion)
	}
	return listVersion{strconv.FormatUint(members.Sum64(), 36), strconv.FormatUint(contents.Sum64(), 36)}
}

func (v listVersion) String() string { return v.members + "-" + v.contents }

func parseListVersion(text string) listVersion {
	members, contents, _ := strings.Cut(text, "-")
	return listVersion{members, contents}
}

func errNoHistory() error {
	return apierrors.NewResourceExpired("recommendations have changed since that resourceVersion, and no history is kept; list them again")
}
