package advisor

import (
	"fmt"
	"slices"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A custom resource is not watched, so its HPA's status is all that tells of another writer.
func TestAnotherWritersScaleIsDatedByTheHPAsStatus(t *testing.T) {
	r := newRig(t, "", "")
	r.addHPA("herd", "apiVersion: example.com/v1, kind: Herd, name: herd", "currentReplicas: 4, desiredReplicas: 4")
	hpas := r.kube.AutoscalingV2().HorizontalPodAutoscalers(web.Namespace)
	ago := func(seconds int) *metav1.Time {
		return new(metav1.NewTime(r.clock.Now().Add(-time.Duration(seconds) * time.Second)))
	}
	write := func(at *metav1.Time, status autoscalingv2.HorizontalPodAutoscalerStatus) {
		stock, err := hpas.Get(t.Context(), "herd", metav1.GetOptions{})
		if err == nil {
			stock.Status, stock.ManagedFields = status, []metav1.ManagedFieldsEntry{{Manager: "controller", Subresource: "status", Time: at}}
			_, err = hpas.Update(t.Context(), stock, metav1.UpdateOptions{})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	write(ago(20), autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: 5, DesiredReplicas: 5})
	write(ago(4), autoscalingv2.HorizontalPodAutoscalerStatus{
		CurrentReplicas: 2, DesiredReplicas: 6, LastScaleTime: ago(5),
		Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue, Reason: "SucceededRescale"}},
	})
	r.await(func() bool { return len(r.PastScales(web.Namespace, "hpa:herd")) >= 3 })

	var got []string
	for _, scale := range r.PastScales(web.Namespace, "hpa:herd") {
		got = append(got, fmt.Sprintf("%d>%d %s ago", scale.From, scale.To, r.clock.Since(scale.Time.Time)))
	}
	if want := []string{"2>6 5s ago", "5>2 5s ago", "4>5 20s ago"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
