package kubeconfig_test

import (
	"os"
	"strings"
	"testing"

	"github.com/drydock/drydock/lifecycle/internal/kubeconfig"
)

const (
	devUser    = "users: [{name: dev, user: {token: abc}}]\n"
	devCurrent = "current-context: dev\n"
	foreignDev = "contexts: [{name: dev, context: {cluster: 'arn:dev', user: dev}}]\n" + devUser
)

// withDev returns the path of a kubeconfig that holds only the cluster "dev".
func withDev(t *testing.T) string {
	t.Helper()
	path := write(t, "")
	_, err := kubeconfig.File(path).Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", true)
	must(t, err)
	return path
}

func use(t *testing.T, paths ...string) kubeconfig.Files {
	t.Setenv("KUBECONFIG", strings.Join(paths, string(os.PathListSeparator)))
	return kubeconfig.Default()
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%q became %q (%v)", want, got, err)
	}
}

func TestRemoveKeepsWhatOnlySharesTheName(t *testing.T) {
	for _, contents := range [][]string{{devCurrent + foreignDev}, {devUser}, {devCurrent, foreignDev}} {
		var paths []string
		for _, content := range contents {
			paths = append(paths, write(t, content))
		}
		own := withDev(t)
		must(t, use(t, paths...).Remove(t.Context(), []string{own}, dev()))
		for i, path := range paths {
			expectContent(t, path, contents[i])
		}
		if left := load(t, own); len(left.Clusters)+len(left.AuthInfos)+len(left.Contexts) > 0 || left.CurrentContext != "" {
			t.Errorf("%+v is left", left)
		}
	}
}

func TestRemoveFindsEntriesThatWereMovedToAnotherFile(t *testing.T) {
	moved := write(t, devCurrent+devUser+"contexts: [{name: dev, context: {cluster: dev, user: dev}}]\n")
	must(t, use(t, moved, withDev(t)).Remove(t.Context(), []string{moved}, dev()))
	if left := load(t, moved); len(left.AuthInfos)+len(left.Contexts) > 0 || left.CurrentContext != "" {
		t.Errorf("%+v is left", left)
	}
}

func TestMergeRefusesAForeignUserThatShadowsItsOwn(t *testing.T) {
	foreign := write(t, devUser)
	if _, err := use(t, foreign, withDev(t)).Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", false); err == nil {
		t.Error("merged")
	}
	expectContent(t, foreign, devUser)
}

func TestMergeRefusesAForeignEntry(t *testing.T) {
	foreign := write(t, foreignDev)
	for _, paths := range [][]string{{foreign}, {foreign, withDev(t)}} {
		if _, err := use(t, paths...).Merge(t.Context(), dev(), []byte(admin), "https://127.0.0.1:1", false); err == nil {
			t.Errorf("merged into %v", paths)
		}
		expectContent(t, foreign, foreignDev)
	}
}
