package certificates

import (
	"bytes"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

// entries are those of the Secret in the middle of a rotation, with each certificate before its key.
var entries = []string{
	authorityCertKey, authorityKeyKey, corev1.TLSCertKey, corev1.TLSPrivateKeyKey, nextCertKey, nextKeyKey, previousCertKey, bundleKey,
}

// FuzzSecret replaces a part of one entry with text, and one pair of entries with
// another. A new replica must start, be trusted, stop writing, and end the rotation.
func FuzzSecret(f *testing.F) {
	const end, all = 1<<16 - 1, 1<<16 - 1
	for entry := range uint8(len(entries)) {
		f.Add(entry, uint16(0), uint16(all), "garbage", uint8(0), "")
		f.Add(entry, uint16(end), uint16(0), "no newline", uint8(0), "")
		f.Add(entry, uint16(end), uint16(0), "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", uint8(0), "")
		f.Add(entry, uint16(170), uint16(1), "A", uint8(0), "")
	}
	for swap := range uint8(9) {
		f.Add(uint8(0), uint16(0), uint16(0), "", swap, "")
	}
	f.Add(uint8(0), uint16(0), uint16(0), "", uint8(0), "9999-12-31T23:59:59-10:00")
	f.Fuzz(func(t *testing.T, entry uint8, at, length uint16, text string, swap uint8, steppedAt string) {
		c := newCluster(t)
		first := c.startReplica()
		c.secret.Annotations[rotateAnnotation] = "true"
		c.sync(first)

		data, name := c.secret.Data, entries[int(entry)%len(entries)]
		from, to := 2*(swap%3), 2*(swap/3%3)
		data[entries[to]], data[entries[to+1]] = data[entries[from]], data[entries[from+1]]
		start := min(int(at), len(data[name]))
		data[name] = slices.Replace(bytes.Clone(data[name]), start, min(start+int(length), len(data[name])), []byte(text)...)
		if steppedAt != "" {
			c.secret.Annotations[steppedAtAnnotation] = steppedAt
		}

		replica := c.startReplica()
		for range 4 {
			c.expectTrusted(replica)
			if _, err := certutil.ParseCertsPEM(c.api.Spec.CABundle); err != nil {
				t.Fatalf("kube-apiserver cannot read caBundle: %v", err)
			}
			c.sync(replica)
			before := c.revision
			if c.sync(replica); c.revision != before {
				t.Fatal("each look writes again")
			}
			c.clock.Step(overlap)
			c.sync(replica)
		}
		if count := authorities(c.api.Spec.CABundle); count != 1 {
			t.Errorf("the rotation is stuck with %d authorities", count)
		}
	})
}
