package certificates

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
)

// KEDA's operator answers each repair at once, and every change of an APIService
// makes each kube-apiserver reconnect. So repairs are rationed.
const (
	repairBurst    = 3
	repairInterval = 30 * time.Second
)

const otherWriterRemedy = "If KEDA is installed, start its operator with --enable-apiservice-patching=false, which needs KEDA 2.20 or later. " +
	"Otherwise stop cert-manager's injector or the deployment tool from managing this field"

// registration follows one APIService while it points at the Service.
type registration struct {
	uid       types.UID
	client    dynamic.ResourceInterface
	events    record.EventRecorder
	repairs   *rate.Limiter
	trusted   prometheus.Gauge
	overwrite prometheus.Counter

	// lastGood tells an overwritten bundle from one that is old or was never set.
	lastGood []byte
	// overwritten and distrusted keep a lasting fault from being reported twice.
	overwritten, distrusted bool
}

// publish puts the bundle on the APIService, unless repairs have run out for now.
func (r *registration) publish(ctx context.Context, api *apiService, bundle []byte, now time.Time) error {
	if bytes.Equal(api.Spec.CABundle, bundle) {
		r.lastGood, r.overwritten = bundle, false
		return nil
	}
	switch writer := api.bundleWriter(); {
	case writer == fieldManager, r.lastGood != nil && bytes.Equal(api.Spec.CABundle, r.lastGood):
		// A step of a rotation.
	case r.lastGood != nil:
		if !r.overwritten {
			r.overwritten = true
			r.overwrite.Inc()
			r.warn(api, "CABundleOverwritten", fmt.Sprintf("caBundle was changed by %s. %s", cmp.Or(writer, "another program"), otherWriterRemedy))
		}
		if !r.repairs.AllowN(now, 1) {
			return nil
		}
	case len(api.Spec.CABundle) > 0 || api.Spec.InsecureSkipTLSVerify:
		r.warn(api, "TakenOver", "Replacing TLS settings that Tidemark did not write. If another provider served this API, its metrics now need --delegate")
	}
	if err := api.setBundle(ctx, r.client, bundle); err != nil {
		return err
	}
	r.lastGood, r.overwritten = bundle, false
	klog.InfoS("Set caBundle", "apiService", api.Name)
	return nil
}

// check records whether kube-apiserver accepts what this replica serves.
func (r *registration) check(api *apiService, chain []*x509.Certificate, now time.Time) {
	err := api.verify(chain, now)
	if err == nil {
		r.trusted.Set(1)
	} else {
		r.trusted.Set(0)
		if !r.distrusted && !r.overwritten {
			r.warn(api, "CertificateNotTrusted", fmt.Sprintf("caBundle must verify the serving certificate for %s, but: %v. Another program may have changed it. %s",
				api.Spec.Service.aggregatorName(), err, otherWriterRemedy))
		}
	}
	r.distrusted = err != nil
}

func (r *registration) warn(api *apiService, reason, message string) {
	klog.ErrorS(nil, message, "apiService", api.Name, "reason", reason)
	r.events.Event(api.reference(), corev1.EventTypeWarning, reason, message)
}
