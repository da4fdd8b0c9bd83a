package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/filedamage"
	"github.com/drydock/drydock/suites/internal/faults"
	"github.com/drydock/drydock/suites/internal/framework"
)

func private(f *framework.Framework) {
	It("host/private: Other users cannot read the cluster's keys, its processes on the host listen only on the loopback, and no join token stays valid.",
		f.Promise(),
		func(ctx context.Context) {
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes})

			By("looking for keys that other users could read")
			files, err := filedamage.StateFiles(f.Sandbox.StateDir())
			framework.Arrange(err)
			exposed := map[string]os.FileMode{}
			for _, path := range append(files, f.Sandbox.Kubeconfig()) {
				content, readErr := os.ReadFile(path)
				info, statErr := os.Stat(path)
				framework.Arrange(errors.Join(readErr, statErr))
				if regexp.MustCompile(`PRIVATE KEY|client-key`).Match(content) && info.Mode().Perm()&0o077 != 0 {
					exposed[path] = info.Mode().Perm()
				}
			}
			if runtime.GOOS != "windows" {
				Expect(exposed).To(BeEmpty(), "the files that hold keys and are open to others")
			}

			By("looking for tokens with which a stranger could join")
			Eventually(ctx, func() (ends []string) {
				tokens, err := f.API.CoreV1().Secrets(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeBootstrapToken)})
				framework.Must(err)
				for _, token := range tokens.Items {
					if end, err := time.Parse(time.RFC3339, string(token.Data["expiration"])); err != nil || end.After(time.Now()) {
						ends = append(ends, "valid until "+cmp.Or(string(token.Data["expiration"]), "the end of time"))
					}
				}
				return ends
			}).WithTimeout(f.Timeouts.Quiet).Should(BeEmpty(), "the tokens with which a node can still join")

			if f.Has(tool.WholeMachine) {
				return // The machine is the node, and serves its own network.
			}
			By("looking for listeners beyond the loopback")
			listening := []string{strings.TrimPrefix(f.Config.Host, "https://")}
			if processes := faults.HostProcesses(f.Sandbox); processes != nil {
				sockets, err := f.Sandbox.Run(ctx, nil, "ss", "-Hltnp")
				framework.Arrange(err)
				for line := range strings.Lines(sockets) {
					if slices.ContainsFunc(processes, func(process *os.Process) bool { return strings.Contains(line, fmt.Sprintf("pid=%d,", process.Pid)) }) {
						listening = append(listening, strings.Fields(line)[3])
					}
				}
			}
			// A kubeconfig may also point straight at a node, on a network that only the host can reach.
			Expect(listening).To(framework.Each(MatchRegexp(`^(127\.[\d.]+|\[::1\]|localhost|%s):\d+$`, regexp.QuoteMeta(framework.Address(f.ReadyNodes(ctx, nodes)[0])))))
		})
}
