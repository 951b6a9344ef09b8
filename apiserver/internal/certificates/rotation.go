package certificates

import (
	"slices"
	"time"
)

// overlap is the least time between two steps of a rotation. It lets every
// kube-apiserver, every replica and every mounted copy of the Secret catch up.
const overlap = time.Hour

// keyring is what the replicas share. An authority is replaced in three steps,
// so that whatever a replica serves is in the bundle that any client holds:
//
//  1. The next authority joins the bundle.
//  2. It takes over, and signs a new serving certificate.
//  3. The previous authority leaves the bundle.
type keyring struct {
	authority, serving *pair
	next               *pair  // between steps 1 and 2
	previousPEM        []byte // between steps 2 and 3
	steppedAt          time.Time
	// requested is an operator's wish for a rotation that is not yet due.
	requested bool
}

// bundle returns the authorities that clients should trust.
func (k keyring) bundle() []byte {
	bundle := slices.Concat(k.previousPEM, k.authority.certPEM)
	if k.next != nil {
		bundle = append(bundle, k.next.certPEM...)
	}
	return bundle
}

// advance takes the step that is due, if any. The zero keyring advances to a new
// one. published tells whether every APIService holds a bundle.
func (k keyring) advance(names []string, published func(bundle []byte) bool, now time.Time) (_ keyring, err error) {
	if k.steppedAt.After(now.Add(overlap)) { // more than clocks differ by, and the rotation would wait until then
		k.steppedAt = now
	}
	settled := now.Sub(k.steppedAt) >= overlap
	switch {
	case k.authority == nil || !now.Before(k.authority.cert.NotAfter):
		// No client trusts what there is, so an overlap would protect nothing.
		k = keyring{steppedAt: now}
		k.authority, err = newAuthority(now)
	case k.next != nil:
		lastChance := k.authority.cert.NotAfter.Sub(now) < overlap
		switch known := published(k.bundle()); {
		case (settled && known) || lastChance:
			k = keyring{authority: k.next, previousPEM: k.authority.certPEM, steppedAt: now}
		case !known && now.Sub(k.steppedAt) >= overlap/2:
			k.steppedAt = now // a bundle that is published late needs its time to spread too
		}
	case k.previousPEM != nil:
		if settled {
			k.previousPEM, k.steppedAt = nil, now
		}
	case k.requested || k.authority.due(authorityLifetime, now):
		k.requested, k.steppedAt = false, now
		k.next, err = newAuthority(now)
	}
	if err == nil && k.needsServing(names, now) {
		k.serving, err = newServing(k.authority, names, now)
	}
	return k, err
}

func (k keyring) needsServing(names []string, now time.Time) bool {
	if k.serving == nil || k.serving.cert.CheckSignatureFrom(k.authority.cert) != nil {
		return true
	}
	// Extra names are no reason, or two versions would take turns in an upgrade.
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(k.serving.cert.DNSNames, name) }) {
		return true
	}
	canLastLonger := k.serving.cert.NotAfter.Before(k.authority.cert.NotAfter)
	return canLastLonger && k.serving.due(servingLifetime, now)
}
