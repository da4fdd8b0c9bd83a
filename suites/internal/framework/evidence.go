package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/internal/base/redact"
	"github.com/drydock/drydock/internal/suites/witness"
)

func (l *Lab) gatherEvidence(ctx context.Context) {
	if wentWrong() && !l.evidenceSaved {
		l.SaveEvidence(ctx)
	}
}

// TakeEvidenceFrom is for a spec whose only cluster is a sibling's. Clean-ups that were deferred before it run after the evidence is taken.
func (l *Lab) TakeEvidenceFrom(other *Lab) {
	ginkgo.DeferCleanup(func(ctx context.Context) {
		other.gatherEvidence(ctx)
		l.evidenceSaved = other.evidenceSaved
	}, ginkgo.NodeTimeout(l.Timeouts.Cleanup))
}

// SaveEvidence saves what explains a failure while the cluster still exists.
// Whatever cannot be had is replaced by the reason, and the rest goes on.
func (l *Lab) SaveEvidence(ctx context.Context) {
	l.evidenceSaved = true
	client, connectErr := witness.Connect(l.Sandbox, l.Timeouts.Request)
	ginkgo.By("gathering evidence")
	Arrange(os.MkdirAll(l.EvidenceDir, 0o755))
	save := func(name string, get func(context.Context) (string, error)) {
		ctx, cancel := context.WithTimeout(ctx, l.Timeouts.Request)
		defer cancel()
		text, err := get(ctx)
		if err != nil {
			text += fmt.Sprintf("\nCould not be gathered: %v\n", err)
		}
		Arrange(os.WriteFile(filepath.Join(l.EvidenceDir, name), []byte(redact.Text(text)), 0o644))
	}
	save("commands.log", func(context.Context) (string, error) { return string(l.transcript.Contents()), nil })

	for _, resource := range []string{"nodes", "pods", "events"} {
		save(resource+".yaml", func(ctx context.Context) (string, error) {
			if connectErr != nil {
				return "", connectErr
			}
			raw, err := client.API.CoreV1().RESTClient().Get().Resource(resource).MaxRetries(0).SetHeader("Accept", "application/json").DoRaw(ctx)
			if err != nil {
				return "", err
			}
			text, err := yaml.JSONToYAML(raw)
			return string(text), err
		})
	}
	status, _ := l.Tool.Status(ctx)
	for _, node := range status.Nodes {
		for name, command := range map[string]string{
			"journal.log":    "journalctl --no-pager --output=short-precise --lines=5000",
			"containers.log": "crictl ps --all; tail -n 200 /var/log/containers/*.log",
		} {
			save(filepath.Base(node.Name)+"."+name, func(ctx context.Context) (string, error) { return l.Tool.Exec(ctx, node.Name, command) })
		}
	}
}
