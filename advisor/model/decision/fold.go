package decision

import (
	"fmt"

	recommendationv1alpha1 "github.com/tidemark-autoscaler/tidemark/advisor/api/recommendation/v1alpha1"
)

// Fold makes one step of any two in a row that undo each other, with the reason of the one
// that prevailed. It is for people to read: a Recommendation keeps every step.
func Fold(steps []recommendationv1alpha1.Step) (folded []recommendationv1alpha1.Step) {
	for _, step := range steps {
		if last := len(folded) - 1; last >= 0 && step.From != step.To && step.To == folded[last].From {
			undone := folded[last]
			step.From, step.Message = undone.From, fmt.Sprintf("%s. That would make it %d, but %s", undone.Message, undone.To, step.Message)
			folded = folded[:last]
		}
		folded = append(folded, step)
	}
	return folded
}
