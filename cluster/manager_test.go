package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAManagerThatCouldNotServeItsHelpersIsRefused(t *testing.T) {
	if _, err := (Manager{Home: t.TempDir()}).Start(t.Context(), "a", Options{}); err == nil || !strings.Contains(err.Error(), "cluster.Main") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesAreRefusedBeforeAnythingIsMade(t *testing.T) {
	t.Setenv("DRYDOCK_HOME", t.TempDir())
	m := Manager{Home: t.TempDir(), fromMain: true}
	for says, options := range map[string]Options{
		"hyperkit": {Driver: "HyperKit"}, "dashboard": {Addons: []string{"dashboard"}}, "-1": {Nodes: -1},
		"api": {ExtraConfig: []string{"api.v=2"}}, "missing.yaml": {File: "missing.yaml"},
	} {
		_, err := m.Start(t.Context(), "a", options)
		if reason, advice := Explain(err); reason != "BAD_INPUT" || advice == "" || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: %s: %v\n%s", options, reason, err, advice)
		}
	}
	if made, err := os.ReadDir(m.Home); len(made) > 0 || err != nil {
		t.Errorf("made %v: %v", made, err)
	}
}

func TestOptionsOverrideTheFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "drydock.yaml")
	if err := os.WriteFile(file, []byte("version: 1\ndriver: QEMU\nnodes: 2\nextraConfig: [apiserver.v=1, scheduler.v=1]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	change, err := Options{File: file, Nodes: 3, ExtraConfig: []string{"apiserver.v=4"}}.change(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"scheduler.v=1", "apiserver.v=4"}, change.SetOptions); diff != "" || *change.Nodes != 3 || *change.Driver != "qemu" || !change.Exact || change.Offline != nil {
		t.Errorf("%+v\n%s", change, diff)
	}
}
