package kubeconfig_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
)

const (
	admin = `
current-context: a
contexts: [{name: a, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://node", certificate-authority-data: Y2E=}}]
users: [{name: u, user: {client-certificate-data: Y3J0, client-key-data: a2V5}}]
`
	users = "# mine\r\ncontexts: [{name: work, context: {cluster: work, user: work}}]\r\n" +
		"clusters: [{name: work, cluster: {server: 'https://work.invalid', certificate-authority: ca.crt}}]\r\n" +
		"users: [{name: work, user: {token: abc}}]\r\n"
)

func dev() kubeconfig.Entry { return kubeconfig.Entry{Name: "dev", Dir: "/state/dev"} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(path, []byte(content), 0o640))
	return path
}

func load(t *testing.T, path string) *api.Config {
	t.Helper()
	config, err := clientcmd.LoadFromFile(path)
	must(t, err)
	return config
}

func TestMergeAndRemoveLeaveTheUsersFileAsItWas(t *testing.T) {
	target := write(t, users)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(target, link))
	before := load(t, target)

	_, err := kubeconfig.File(link).Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", true)
	must(t, err)
	merged := load(t, target)
	if merged.CurrentContext != "dev" || merged.Clusters["dev"].Server != "https://127.0.0.1:1" || string(merged.AuthInfos["dev"].ClientKeyData) != "key" {
		t.Errorf("merged: %+v", merged)
	}
	must(t, kubeconfig.File(link).Remove(t.Context(), nil, kubeconfig.Entry{Name: "dev", Dir: "/another/home/dev"}))
	if load(t, target).Contexts["dev"] == nil {
		t.Error("another home's cluster of the same name was removed")
	}
	must(t, kubeconfig.File(link).Remove(t.Context(), nil, dev()))
	if diff := cmp.Diff(before, load(t, target)); diff != "" {
		t.Error(diff)
	}
	if info, err := os.Stat(target); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the file is now %v (%v)", info, err)
	}
}

func TestEntryStaysInItsFileWithTheUsersEdits(t *testing.T) {
	first, second := write(t, users), write(t, "")
	_, err := kubeconfig.File(second).Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", false)
	must(t, err)
	edited := load(t, second)
	edited.Contexts["dev"].Namespace = "team"
	must(t, clientcmd.WriteToFile(*edited, second))

	t.Setenv("KUBECONFIG", first+string(os.PathListSeparator)+second)
	must(t, kubeconfig.Default().Check(dev()))
	path, err := kubeconfig.Default().Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:2", false)
	must(t, err)
	after := load(t, second)
	if path != second || after.Clusters["dev"].Server != "https://127.0.0.1:2" || after.Contexts["dev"].Namespace != "team" {
		t.Errorf("wrote to %s: %+v", path, after)
	}
	if content, _ := os.ReadFile(first); string(content) != users {
		t.Errorf("the other file was rewritten:\n%s", content)
	}
}

func TestCheckRefusesAForeignEntryAndABrokenFile(t *testing.T) {
	if err := kubeconfig.File(write(t, users)).Check(kubeconfig.Entry{Name: "work"}); err == nil {
		t.Error("the user's own context would be overwritten")
	}
	shared, neighbour := kubeconfig.File(write(t, "")), kubeconfig.Entry{Name: "dev", Dir: t.TempDir()}
	_, err := shared.Merge(t.Context(), neighbour, []byte(admin), "https://127.0.0.1:1", false)
	must(t, err)
	must(t, shared.Check(neighbour))
	if err := shared.Check(dev()); err == nil {
		t.Error("the context of a cluster in another home would be overwritten")
	}
	must(t, os.Remove(neighbour.Dir))
	must(t, shared.Check(dev()))

	broken := write(t, "clusters: [")
	if err := kubeconfig.File(broken).Check(dev()); err == nil || !strings.Contains(err.Error(), broken) {
		t.Errorf("got %v", err)
	}
}

func TestALockWhoseHolderHasDiedIsTakenOver(t *testing.T) {
	path := write(t, users)
	must(t, os.WriteFile(path+".lock", nil, 0o600))
	synctest.Test(t, func(t *testing.T) {
		_, err := kubeconfig.File(path).Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", true)
		must(t, err)
	})
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*")); len(left) != 1 || load(t, path).Contexts["dev"] == nil {
		t.Errorf("the directory holds %v", left)
	}
}

func TestRemoveClearsTheCurrentContextOfAnotherFile(t *testing.T) {
	first, second := write(t, users), write(t, "")
	_, err := kubeconfig.File(second).Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", false)
	must(t, err)
	t.Setenv("KUBECONFIG", first+string(os.PathListSeparator)+second)
	_, err = kubeconfig.Default().Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", true)
	must(t, err)
	before := load(t, first).CurrentContext
	must(t, kubeconfig.Default().Remove(t.Context(), nil, dev()))
	if after := load(t, first).CurrentContext; before != "dev" || after != "" || len(load(t, second).AuthInfos) != 0 {
		t.Errorf("the current context went from %q to %q, and %+v is left", before, after, load(t, second))
	}
}
