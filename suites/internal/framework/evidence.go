package framework

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/internal/redact"
	"github.com/drydock/drydock/suites/internal/probe"
)

func (f *Framework) gatherEvidence(ctx context.Context) {
	if wentWrong() && !f.evidenceSaved {
		f.SaveEvidence(ctx)
	}
}

// TakeEvidenceFrom makes a failure save the evidence of another Framework, for a spec whose only cluster comes
// from Sibling. Clean-ups that were deferred before this call run after the evidence is saved.
func (f *Framework) TakeEvidenceFrom(other *Framework) {
	ginkgo.DeferCleanup(func(ctx context.Context) {
		other.gatherEvidence(ctx)
		f.evidenceSaved = other.evidenceSaved
	}, ginkgo.NodeTimeout(f.Timeouts.Cleanup))
}

// SaveEvidence saves logs and API objects while the cluster still exists. A file that cannot be gathered holds the error instead.
func (f *Framework) SaveEvidence(ctx context.Context) {
	f.evidenceSaved = true
	client, connectErr := probe.Connect(f.Sandbox, f.Timeouts.Request)
	ginkgo.By("gathering evidence")
	Arrange(os.MkdirAll(f.EvidenceDir, 0o755))
	save := func(name string, get func(context.Context) (string, error)) {
		ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
		defer cancel()
		text, err := get(ctx)
		if err != nil {
			text += fmt.Sprintf("\nCould not be gathered: %v\n", err)
		}
		Arrange(os.WriteFile(filepath.Join(f.EvidenceDir, name), []byte(redact.Text(text)), 0o644))
	}
	save("commands.log", func(context.Context) (string, error) { return string(f.transcript.Contents()), nil })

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
	status, _ := f.Tool.Status(ctx)
	for _, node := range status.Nodes {
		for name, command := range map[string]string{
			"journal.log":    "journalctl --no-pager --output=short-precise --lines=5000",
			"containers.log": "crictl ps --all; tail -n 200 /var/log/containers/*.log",
		} {
			save(filepath.Base(node.Name)+"."+name, func(ctx context.Context) (string, error) { return f.Tool.Exec(ctx, node.Name, command) })
		}
	}
}
