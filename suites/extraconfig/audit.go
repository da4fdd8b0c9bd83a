package extraconfig

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, verbs: [create], resources: [{resources: [configmaps]}]}]
`

func auditLog(f *framework.Framework) {
	It("extraconfig/audit-log: The API server's audit log is a file on the node, which survives a restart.",
		f.Promise(promise.Needs(tool.ExtraConfig, tool.ComponentFiles, tool.Restart)),
		func(ctx context.Context) {
			const log = "/var/log/audit.log"
			f.Start(ctx, tool.StartOptions{
				File:        "audit.yaml=" + f.WriteFile("audit.yaml", auditPolicy),
				ExtraConfig: []string{"apiserver.audit-policy-file=" + tool.FilesDir + "/audit.yaml", "apiserver.audit-log-path=" + log},
			})
			f.Remember(ctx)
			entries := func() string {
				return f.Exec(ctx, f.NodeNames(ctx)[0], shell.Join("grep", "/namespaces/"+f.Namespace(ctx)+"/configmaps", log)+" 2>&1 || true")
			}
			Eventually(ctx, entries).WithTimeout(f.Timeouts.Propagation).Should(ContainSubstring("ResponseComplete"), "the audit log on the node")
			before := entries()
			f.Restart(ctx)
			Expect(entries()).To(HavePrefix(before), "the audit log after a restart")
		})
}
