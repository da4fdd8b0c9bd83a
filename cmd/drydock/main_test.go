//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock/drydock/drivers/all"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sandbox points drydock's home, cache and kubeconfig into an empty temporary directory, which it returns.
func sandbox(t *testing.T) string {
	dir := t.TempDir()
	for _, variable := range []string{"DRYDOCK_HOME", "DRYDOCK_CACHE", "KUBECONFIG"} {
		t.Setenv(variable, filepath.Join(dir, variable))
	}
	t.Setenv("DRYDOCK_PROFILE", "")
	return dir
}

func drydock(t *testing.T, line string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	code = run(t.Context(), strings.Fields(line), streams{in: strings.NewReader(""), out: &out, err: &errOut})
	return code, out.String(), errOut.String()
}

func TestMistakesExitBeforeAnythingIsMade(t *testing.T) {
	dir := sandbox(t)
	t.Setenv("PATH", t.TempDir()) // With an empty PATH, no hypervisor is found.
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"start -p Bad_Name", 2, "lower-case"},
		{"start --driver=virtualbx", 2, "Choose from: native"},
		{"start --memory=lots", 2, "units"},
		{"start --cpus=two", 2, "--cpus"},
		{"start --driver=native --disk-size=20g", 2, "does not apply"},
		{"start --vm-driver=hyperkit", 2, "--driver=qemu"},
		{"start --driver=", 2, "Choose from"},
		{"start --driver=virtualbox", 1, "virtualbox.org"},
		{"start --vm-driver=VMwareFusion", 1, "Install VMware"},
		{"doctor --driver=xen", 2, "qemu, virtualbox, vmware"},
		{"doctor --driver=qemu", 1, ""},
		{"bundle import missing", 2, "no such file"},
		{"bundle import main.go", 2, "not a bundle"},
		{"bundle export main.go", 2, "exists"},
		{"bundle export missing/bundle", 2, "no such file"},
		{"start --kubernetes-version=1.2.3", 2, "Choose from 1.33"},
		{"start --extra-config=api.v=2", 2, "apiserver, controller-manager"},
		{"start --extra-config=apiserver.v", 2, "COMPONENT.KEY=VALUE"},
		{"start --wait-timeout=0", 2, "above zero"},
		{"start --extra-config=apiserver.audit-log-path=audit.log", 2, "absolute path"},
		{"start --extra-config=etcd.wal-dir=/run/wal", 2, "cannot keep"},
		{"stop --grace-period=-1", 2, "such as 10s"},
		{"start now", 2, "--help"},
		{"start --addon=ingress", 2, "Did you mean --addons?"},
		{"kubectl get pods -A", 2, "drydock kubectl -- get"},
		{"kubectl apply -f main.go", 2, "drydock kubectl -- get"},
		{"ssh ls -l", 2, "Put -- before"},
		{"begin", 2, "start"},
		{"service", 2, "NAME"},
		{"service shop --url", 1, "no cluster"},
		{"docker-env --shell bash -p dev", 2, "drydock image load"},
		{"profile list", 2, "drydock list"},
		{"node remove m02", 2, "delete"},
		{"node delete", 2, "NODE"},
		{"addons enable dashboard", 2, "ingress"},
		{"addons enable ingress --image=Not/Valid", 2, "REGISTRY/NAME:TAG"},
		{"image load missing.tar", 2, "no such file"},
		{"image load Not/A/Name", 2, "REGISTRY/NAME:TAG"},
		{"image load .", 2, "OCI layout"},
		{"image load a --from=nerdctl", 2, "docker, podman, registry"},
		{"start -f missing.yaml", 2, "no such file"},
		{"start -f ../../lifecycle/config/testdata/v1.yaml --unset-ports=80", 2, "out of the file"},
		{"start --feature-gates=ContainerStopSignals", 2, "NAME=true"},
		{"logs -f", 1, "no cluster"},
		{"logs -f drydock.yaml", 2, "--file=drydock.yaml"},
		{"logs --file=missing.yaml", 2, "no such file"},
		{"logs -f --problems", 2, "cannot be combined"},
		{"start --mount=src", 2, "HOST:NODE"},
		{"start --component-file=missing.yaml", 2, "no such file"},
		{"start --kubernetes-dir=.", 2, "kube-apiserver"},
		{"cp main.go m02:tmp", 2, "slash"},
		{"snapshot save a", 1, "no cluster"},
		{"config show", 1, "no cluster"},
		{"image build --addons=dashboard", 2, "ingress"},
		{"delete --all -p dev", 2, "contradict"},
		{"delete -p ../..", 2, "valid cluster name"},
		{"list -o yaml", 2, "text, json"},
		{"status", 4, "no cluster"},
		{"stop", 1, "no cluster"},
		{"node add", 1, "no cluster"},
		{"delete", 0, ""},
	} {
		if code, _, stderr := drydock(t, c.line); code != c.code || !strings.Contains(stderr, c.says) {
			t.Errorf("%s: exit %d, want %d and %q:\n%s", c.line, code, c.code, c.says, stderr)
		}
		if made, _ := os.ReadDir(dir); len(made) > 0 {
			t.Fatalf("%s made %v", c.line, made)
		}
	}
}

func TestErrorsAsJSON(t *testing.T) {
	sandbox(t)
	for line, reason := range map[string]string{
		"status -o json": "CLUSTER_NOT_FOUND", "start -o json -n 0": "BAD_INPUT",
	} {
		_, stdout, _ := drydock(t, line)
		var got struct{ Error failure }
		if err := json.Unmarshal([]byte(stdout), &got); err != nil || string(got.Error.Reason) != reason || got.Error.Cause == "" || got.Error.Advice == "" {
			t.Errorf("%s: %v: %s", line, err, stdout)
		}
	}
}

func TestDamagedClusterIsListedAndDeleted(t *testing.T) {
	cluster := filepath.Join(sandbox(t), "DRYDOCK_HOME", "clusters", "dev")
	if err := os.MkdirAll(cluster, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(cluster, "state.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"list", 0, "Damaged"}, {"start -p dev", 1, "state.json"}, {"delete --all", 0, "dev is deleted"}, {"list -o json", 0, `"clusters": []`},
	} {
		if code, stdout, stderr := drydock(t, c.line); code != c.code || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("%s: exit %d:\n%s%s", c.line, code, stdout, stderr)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	sandbox(t)
	var visit func(command string)
	visit = func(command string) {
		_, help, _ := drydock(t, command+" --help")
		if !strings.Contains(help, "Examples:\n  drydock "+strings.TrimSpace(command)) {
			t.Errorf("drydock %s has no example", command)
		}
		_, listed, _ := strings.Cut(help, "Available Commands:\n")
		listed, _, _ = strings.Cut(listed, "\n\n")
		for line := range strings.Lines(listed) {
			// cobra adds these two commands itself.
			if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
				visit(command + " " + name)
			}
		}
	}
	visit("")
}

func TestCompletionsKnowTheNames(t *testing.T) {
	cluster := filepath.Join(sandbox(t), "DRYDOCK_HOME", "clusters", "dev")
	state := `{"version": 1, "spec": {"driver": "native", "nodes": [1, 3]}}`
	must(t, os.MkdirAll(cluster, 0o700))
	must(t, os.WriteFile(filepath.Join(cluster, "state.json"), []byte(state), 0o600))
	for line, want := range map[string]string{
		"status --profile=": "dev\n", "ssh -p dev --node=": "dev\ndev-m03\n", "node stop -p dev d": "dev\ndev-m03\n", "addons enable i": "gateway\ningress\nmetrics-server\nregistry\n",
	} {
		if _, stdout, _ := drydock(t, "__complete "+line); !strings.HasPrefix(stdout, want+":") {
			t.Errorf("%s: got %q, want %q", line, stdout, want)
		}
	}
}

func TestHelpAndSchemaNameEveryDriver(t *testing.T) {
	sandbox(t)
	known, err := all.Drivers(nil, 0)
	must(t, err)
	var names []string
	for _, driver := range known {
		names = append(names, driver.Name)
	}
	list := strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
	for _, line := range []string{"start --help", "config schema"} {
		if _, out, _ := drydock(t, line); !strings.Contains(out, list) {
			t.Errorf("%q does not list %s", line, list)
		}
	}
}
