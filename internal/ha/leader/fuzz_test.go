package leader

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Whatever a dead holder left in the Lease, a replica takes it, but not while the holder might still write.
func FuzzLease(f *testing.F) {
	f.Add("dead", int32(10), int32(3), int64(946684800))
	f.Add("dead", int32(math.MaxInt32), int32(0), int64(253402300799))
	f.Add("dead", int32(1), int32(math.MaxInt32), int64(0))
	f.Add("", int32(0), int32(0), int64(-62135596800))
	f.Fuzz(func(t *testing.T, holder string, seconds, transitions int32, renewed int64) {
		transitions = max(transitions, 0) // as kube-apiserver requires
		synctest.Test(t, func(t *testing.T) {
			moment := metav1.NewMicroTime(time.Unix(renewed, 0))
			shared := &store{lease: &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
				HolderIdentity: &holder, LeaseDurationSeconds: &seconds, LeaseTransitions: &transitions, RenewTime: &moment, AcquireTime: &moment,
			}}}
			r := start(t, shared, holder+"-successor")
			if time.Sleep(writeWindow); holder != "" && r.leading.Load() {
				t.Error("the Lease was taken while its holder could write")
			}
			time.Sleep(longestLease + time.Second)
			// kube-apiserver refuses a negative count.
			if lease, _ := shared.get(); !r.leading.Load() || *lease.Spec.LeaseTransitions < 0 {
				t.Errorf("leading is %t, with the Lease %v", r.leading.Load(), lease.Spec.String())
			}
		})
	})
}
