package extraconfig

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/suites/harness"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, verbs: [create], resources: [{resources: [configmaps]}]}]
`

func auditLog(ctx context.Context, lab *harness.Lab) {
	const log = "/var/log/audit.log"
	lab.Start(ctx, tool.StartOptions{
		File:        "audit.yaml=" + lab.WriteFile("audit.yaml", auditPolicy),
		ExtraConfig: []string{"apiserver.audit-policy-file=" + tool.FilesDir + "/audit.yaml", "apiserver.audit-log-path=" + log},
	})
	lab.Remember(ctx)
	entries := func() string {
		return lab.Exec(ctx, lab.NodeNames(ctx)[0], shell.Join("grep", "/namespaces/"+lab.Namespace(ctx)+"/configmaps", log)+" 2>&1 || true")
	}
	Eventually(ctx, entries).WithTimeout(lab.Timeouts.Propagation).Should(ContainSubstring("ResponseComplete"), "the audit log on the node")
	before := entries()
	lab.Restart(ctx)
	Expect(entries()).To(HavePrefix(before), "the audit log after a restart")
}
