package certificates

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

func served(replica *Keeper) string {
	certPEM, _ := replica.Certificate().CurrentCertKeyContent()
	return string(certPEM)
}

func authorities(bundle []byte) int { return bytes.Count(bundle, []byte("BEGIN CERTIFICATE")) }

// The replicas take turns, so each is always one step behind the other.
func TestBothReplicasStayTrustedForTwentyYears(t *testing.T) {
	c := newCluster(t)
	replicas := []*Keeper{c.startReplica(), c.startReplica()}
	certificates, signers := map[string]bool{}, map[string]bool{}
	for turn, end := 0, c.clock.Now().Add(20*year-year/2); c.clock.Now().Before(end); turn++ {
		c.clock.Step(10 * 24 * time.Hour)
		c.sync(replicas[turn%2])
		c.expectTrusted(replicas...)
		certificates[served(replicas[0])], signers[string(c.secret.Data[authorityCertKey])] = true, true
	}
	if len(signers) != 3 || len(certificates) < 28 || len(certificates) > 33 {
		t.Errorf("used %d authorities and %d certificates, want 3 and one every eight months", len(signers), len(certificates))
	}
	if count := authorities(c.api.Spec.CABundle); count != 1 {
		t.Errorf("caBundle holds %d authorities after the last rotation", count)
	}
	c.expectEvents()
}

func TestRotationWaitsForTheOverlapAndForTheAPIService(t *testing.T) {
	c := newCluster(t)
	replica := c.startReplica()
	first := served(replica)
	expect := func(stage string, wantFirst bool, wantAuthorities int) {
		t.Helper()
		c.expectTrusted(replica)
		if isFirst, count := served(replica) == first, authorities(c.api.Spec.CABundle); isFirst != wantFirst || count != wantAuthorities {
			t.Fatalf("%s: serving the first certificate is %t, with %d authorities published", stage, isFirst, count)
		}
	}

	c.secret.Annotations[rotateAnnotation] = "true"
	c.patchErr = errors.New("forbidden")
	for range 3 {
		if err := replica.sync(t.Context()); !errors.Is(err, c.patchErr) {
			t.Fatalf("got %v, want the failure to publish", err)
		}
		c.clock.Step(overlap)
	}
	expect("unpublished", true, 1)

	c.patchErr = nil
	c.sync(replica)
	expect("published", true, 2)
	c.sync(replica)
	expect("published late, and not yet spread", true, 2)
	c.clock.Step(overlap)
	c.sync(replica)
	expect("taken over", false, 2)
	c.clock.Step(overlap - time.Second)
	c.sync(replica)
	expect("within the overlap", false, 2)
	c.clock.Step(time.Second)
	c.sync(replica, replica)
	expect("after the overlap", false, 1)
}

func TestNextAuthoritySignsNothingWithinTheOverlap(t *testing.T) {
	c := newCluster(t)
	replica := c.startReplica()
	first := served(replica)
	c.secret.Annotations[rotateAnnotation] = "true"
	c.sync(replica)
	c.clock.Step(overlap - time.Second)
	if c.sync(replica); served(replica) != first {
		t.Error("the certificate changed before every client could hear of its authority")
	}
}

func TestReplicasThatRaceAgree(t *testing.T) {
	c := newCluster(t)
	var winner *Keeper
	c.beforeWrite = func() { winner = c.startReplica() }
	loser := c.startReplica()
	c.expectTrusted(winner, loser)

	c.clock.Step(servingLifetime - 24*time.Hour)
	c.beforeWrite = func() { c.sync(winner) }
	if c.sync(loser); served(winner) != served(loser) {
		t.Error("the replicas renewed to different certificates")
	}
	settled := c.revision
	if c.sync(winner, loser); c.revision != settled {
		t.Error("a replica wrote with nothing to change")
	}
}

func TestCertificateCoversTheServiceNames(t *testing.T) {
	chain, err := certutil.ParseCertsPEM([]byte(served(newCluster(t).startReplica())))
	must(t, err)
	for _, name := range []string{"tidemark.autoscaling", "tidemark.autoscaling.svc", "tidemark.autoscaling.svc.cluster.local"} {
		must(t, chain[0].VerifyHostname(name))
	}
}

func TestDamagedSecretIsMendedWithTheSameAuthority(t *testing.T) {
	for name, damage := range map[string]func(*cluster){
		"deleted":       func(c *cluster) { c.secret = nil },
		"authority key": func(c *cluster) { c.secret.Data[authorityKeyKey] = []byte("garbage") },
		"serving key":   func(c *cluster) { c.secret.Data[corev1.TLSPrivateKeyKey] = nil },
		"bundle":        func(c *cluster) { delete(c.secret.Data, bundleKey) },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			mender, bystander := c.startReplica(), c.startReplica()
			damage(c)
			c.sync(mender)
			c.expectTrusted(mender, bystander, c.startReplica())
		})
	}
}

func TestReplicaStartsAfterEverythingHasExpired(t *testing.T) {
	c := newCluster(t)
	c.startReplica()
	c.clock.Step(authorityLifetime + time.Hour)
	c.expectTrusted(c.startReplica())
}

func TestSecretOfANewerVersionIsServedButNotChanged(t *testing.T) {
	c := newCluster(t)
	c.startReplica()
	c.secret.Annotations[formatAnnotation] = "2"
	delete(c.secret.Data, authorityKeyKey)
	before := c.revision
	if c.expectTrusted(c.startReplica()); c.revision != before {
		t.Error("it was overwritten")
	}
}

func TestSomeoneElsesSecretIsRefused(t *testing.T) {
	c := newCluster(t)
	c.secret = &corev1.Secret{Data: map[string][]byte{"password": []byte("precious")}}
	_, err := New(t.Context(), c.config())
	if err == nil || !strings.Contains(err.Error(), "autoscaling/tidemark-certificates: it was not made by Tidemark") || len(c.secret.Data) != 1 {
		t.Errorf("got error %v, and %d entries", err, len(c.secret.Data))
	}
}
