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
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/witness"
)

// otherKubeconfig is as a user saves one, and has a path that is relative to it.
const otherKubeconfig = "# Mine.\r\napiVersion: v1\r\nkind: Config\r\nclusters:\r\n- name: home\r\n" +
	"  cluster: {server: 'https://home.invalid', certificate-authority: certs/ca.crt}\r\n"

func kubeconfig(ctx context.Context, lab *harness.Lab) {
	link, dir := lab.Sandbox.Kubeconfig(), lab.Sandbox.Dir
	target, other, absent := filepath.Join(dir, "dotfile"), filepath.Join(dir, "other"), filepath.Join(dir, "absent")
	seedKubeconfig(lab)
	harness.Arrange(errors.Join(os.Rename(link, target), os.Symlink(target, link), os.Chmod(target, 0o640), os.WriteFile(other, []byte(otherKubeconfig), 0o600)))
	lab.Sandbox.MoreKubeconfigs = []string{"", other, absent}
	load := func() *api.Config {
		config, err := clientcmd.LoadFromFile(target)
		harness.Must(err)
		return config
	}
	seeded := load()
	expectUsersOwn := func() {
		GinkgoHelper()
		now := load()
		harness.Same("the user's cluster", seeded.Clusters["work"], now.Clusters["work"])
		harness.Same("the user's login", seeded.AuthInfos["work"], now.AuthInfos["work"])
		harness.Same("the user's context", seeded.Contexts["work"], now.Contexts["work"])
		Expect(os.Readlink(link)).To(Equal(target), "the link")
		if runtime.GOOS != "windows" {
			info, err := os.Stat(target)
			harness.Must(err)
			harness.Same("the file's mode", fs.FileMode(0o640), info.Mode().Perm())
		}
		Expect(os.ReadFile(other)).To(BeEquivalentTo(otherKubeconfig), "the second file")
		Expect(absent).NotTo(BeAnExistingFile())
	}

	lab.Start(ctx, tool.StartOptions{})
	expectKept := lab.Remember(ctx)
	expectUsersOwn()
	client, err := witness.Connect(lab.Sandbox, lab.Timeouts.Request)
	harness.Must(err)
	edited := load()
	harness.Same("the current context", client.Context, edited.CurrentContext)

	By("choosing a namespace, and leaving the lock of a kubectl that was killed")
	edited.Contexts[client.Context].Namespace, edited.CurrentContext = "mine", "work"
	harness.Arrange(errors.Join(clientcmd.WriteToFile(*edited, target), os.WriteFile(link+".lock", nil, 0o600)))
	lab.Restart(ctx)
	expectUsersOwn()
	harness.Same("the context's namespace", "mine", load().Contexts[client.Context].Namespace)

	By("starting with a file that does not parse")
	whole, err := os.ReadFile(target)
	harness.Arrange(err)
	broken := string(whole) + "contexts: [\n"
	harness.Arrange(os.WriteFile(target, []byte(broken), 0))
	err = lab.Tool.Start(ctx, tool.StartOptions{})
	Expect(os.ReadFile(target)).To(BeEquivalentTo(broken), "the file that does not parse")
	Expect(harness.Refusal("start", err)).To(Or(ContainSubstring(link), ContainSubstring(target)), "start did not name the file")
	harness.Arrange(os.WriteFile(target, whole, 0))
	lab.Start(ctx, tool.StartOptions{})
	expectKept()

	By("deleting the cluster")
	harness.Must(lab.Tool.Delete(ctx))
	expectUsersOwn()
	harness.Same("the kubeconfig after delete", seeded, load())
}
