package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/promise"
)

// otherKubeconfig is written as a user might save it, with a comment, CRLF line endings and a relative path.
const otherKubeconfig = "# Mine.\r\napiVersion: v1\r\nkind: Config\r\nclusters:\r\n- name: home\r\n" +
	"  cluster: {server: 'https://home.invalid', certificate-authority: certs/ca.crt}\r\n"

func kubeconfig(f *framework.Framework) {
	It("host/kubeconfig: KUBECONFIG is read as kubectl reads it. Other entries, the user's edits, links and modes survive; a file that does not parse is left alone and named.",
		f.Promise(promise.Needs(tool.Restart)),
		func(ctx context.Context) {
			link, dir := f.Sandbox.Kubeconfig(), f.Sandbox.Dir
			target, other, absent := filepath.Join(dir, "dotfile"), filepath.Join(dir, "other"), filepath.Join(dir, "absent")
			f.SeedKubeconfig()
			framework.Arrange(errors.Join(os.Rename(link, target), os.Symlink(target, link), os.Chmod(target, 0o640), os.WriteFile(other, []byte(otherKubeconfig), 0o600)))
			f.Sandbox.MoreKubeconfigs = []string{"", other, absent}
			load := func() *api.Config {
				config, err := clientcmd.LoadFromFile(target)
				framework.Must(err)
				return config
			}
			seeded := load()
			expectUsersOwn := func() {
				GinkgoHelper()
				now := load()
				framework.Same("the user's cluster", seeded.Clusters["work"], now.Clusters["work"])
				framework.Same("the user's login", seeded.AuthInfos["work"], now.AuthInfos["work"])
				framework.Same("the user's context", seeded.Contexts["work"], now.Contexts["work"])
				Expect(os.Readlink(link)).To(Equal(target), "the link")
				if runtime.GOOS != "windows" {
					info, err := os.Stat(target)
					framework.Must(err)
					framework.Same("the file's mode", fs.FileMode(0o640), info.Mode().Perm())
				}
				Expect(os.ReadFile(other)).To(BeEquivalentTo(otherKubeconfig), "the second file")
				Expect(absent).NotTo(BeAnExistingFile())
			}

			f.Start(ctx, tool.StartOptions{})
			expectKept := f.Remember(ctx)
			expectUsersOwn()
			client, err := probe.Connect(f.Sandbox, f.Timeouts.Request)
			framework.Must(err)
			edited := load()
			framework.Same("the current context", client.Context, edited.CurrentContext)

			By("choosing a namespace, and leaving the lock of a kubectl that was killed")
			edited.Contexts[client.Context].Namespace, edited.CurrentContext = "mine", "work"
			framework.Arrange(errors.Join(clientcmd.WriteToFile(*edited, target), os.WriteFile(link+".lock", nil, 0o600)))
			f.Restart(ctx)
			expectUsersOwn()
			framework.Same("the context's namespace", "mine", load().Contexts[client.Context].Namespace)

			By("starting with a file that does not parse")
			whole, err := os.ReadFile(target)
			framework.Arrange(err)
			broken := string(whole) + "contexts: [\n"
			framework.Arrange(os.WriteFile(target, []byte(broken), 0))
			err = f.Tool.Start(ctx, tool.StartOptions{})
			Expect(os.ReadFile(target)).To(BeEquivalentTo(broken), "the file that does not parse")
			Expect(framework.Refusal("start", err)).To(Or(ContainSubstring(link), ContainSubstring(target)), "start did not name the file")
			framework.Arrange(os.WriteFile(target, whole, 0))
			f.Start(ctx, tool.StartOptions{})
			expectKept()

			By("deleting the cluster")
			framework.Must(f.Tool.Delete(ctx))
			expectUsersOwn()
			framework.Same("the kubeconfig after delete", seeded, load())
		})
}
