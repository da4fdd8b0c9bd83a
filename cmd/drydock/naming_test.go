//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock/drydock/cluster"
)

func store(t *testing.T, home string, names ...string) {
	t.Helper()
	for _, name := range names {
		dir := filepath.Join(home, "clusters", name)
		must(t, os.MkdirAll(dir, 0o700))
		must(t, os.WriteFile(filepath.Join(dir, "state.json"), []byte(`{"version": 1, "spec": {"driver": "native", "nodes": [1]}}`), 0o600))
	}
}

func TestAClusterIsNamedByFlagThenFileThenVariable(t *testing.T) {
	dir := sandbox(t)
	store(t, filepath.Join(dir, "DRYDOCK_HOME"), "flag", "shop", "variable")
	t.Chdir(dir)
	if err := errors.Join(os.WriteFile("shop.yaml", []byte("version: 1\r\nname: shop\r\n"), 0o600), os.WriteFile("bare.yaml", []byte("version: 1\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		variable, line string
		code           int
		says           string
	}{
		{"", "delete", 0, "these exist: flag, shop, variable"},
		{"variable", "node list", 0, "variable"},
		{"variable", "node list -f bare.yaml", 0, "variable"},
		{"variable", "node list -f shop.yaml", 0, "shop"},
		{"variable", "node list -f shop.yaml -p flag", 0, "flag"},
		{"variable", "delete -f missing.yaml", 2, "missing.yaml"},
		{"variable", "delete -f shop.yaml --all", 2, "contradict"},
		{"variable", "kubectl apply -f pod.yaml", 2, "Put --"},
		{"Bad_Name", "delete", 2, "valid cluster name"},
		{"variable", "delete -f shop.yaml", 0, "shop is deleted"},
		{"variable", "delete", 0, "variable is deleted"},
		{"variable", "delete -o json", 0, `"flag"`},
	} {
		t.Setenv("DRYDOCK_PROFILE", c.variable)
		if code, stdout, stderr := drydock(t, c.line); code != c.code || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("DRYDOCK_PROFILE=%s drydock %s: exit %d, want %d and %q:\n%s%s", c.variable, c.line, code, c.code, c.says, stdout, stderr)
		}
	}
}

func TestTheClusterOfAGoTestIsListedAndDeleted(t *testing.T) {
	sandbox(t)
	home := t.TempDir()
	cluster.Main(func(manager cluster.Manager) int {
		manager.Home = home
		// The unknown driver keeps any node from booting. The attempt alone links the home directory.
		if _, err := manager.Start(t.Context(), "left", cluster.Options{Driver: "missing"}); err == nil {
			t.Error("the start was not refused")
		}
		return 0
	})
	store(t, home, "left")
	for _, c := range [][2]string{{"list", "DRYDOCK_HOME=" + home}, {"delete --all", "left is deleted"}, {"list -o json", `"clusters": []`}} {
		if code, stdout, stderr := drydock(t, c[0]); code != 0 || !strings.Contains(stdout, c[1]) {
			t.Errorf("%s: exit %d, want %q:\n%s%s", c[0], code, c[1], stdout, stderr)
		}
	}
}
