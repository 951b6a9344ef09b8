package controlplane

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

const auditLog = "audit.log"

// AuditEvents returns one event for each request so far by Options.AuditedUsers.
// A watch appears when it starts, and again when it ends.
func (c *ControlPlane) AuditEvents() ([]auditv1.Event, error) {
	log, err := os.ReadFile(c.group.Path(auditLog))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var events []auditv1.Event
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // It is still being written.
		}
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		events = append(events, event)
	}
	return events, nil
}

func (c *ControlPlane) auditFlags(users []string) ([]string, error) {
	if len(users) == 0 {
		return nil, nil // A rule with no users would match everyone.
	}
	policy, err := json.Marshal(auditv1.Policy{
		TypeMeta:   metav1.TypeMeta{APIVersion: auditv1.SchemeGroupVersion.String(), Kind: "Policy"},
		OmitStages: []auditv1.Stage{auditv1.StageRequestReceived},
		Rules:      []auditv1.PolicyRule{{Level: auditv1.LevelMetadata, Users: users}},
	})
	if err != nil {
		return nil, err
	}
	path := c.group.Path("audit-policy.json")
	flags := []string{
		"--audit-policy-file=" + path,
		"--audit-log-path=" + c.group.Path(auditLog),
		"--audit-log-maxsize=10000", // In megabytes: rotation would lose events.
	}
	return flags, os.WriteFile(path, policy, 0o600)
}
