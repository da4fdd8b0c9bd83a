package external_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/adapters/external"
)

func adapter(t *testing.T, script string) external.Tool {
	t.Helper()
	dir := t.TempDir()
	binary := filepath.Join(dir, "adapter")
	if err := os.WriteFile(binary, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return external.Tool{Binary: binary, Sandbox: &tool.Sandbox{Cluster: "c", Driver: "d", Dir: dir}}
}

func TestWordsArriveWholeWithTheSandbox(t *testing.T) {
	a := adapter(t, `printf '%s|' "$CONFORMANCE_CLUSTER" "$CONFORMANCE_DRIVER" "${CONFORMANCE_STATE##*/}" "${KUBECONFIG##*/}" "$@"; exit 1`)
	a.Sandbox.Features = []tool.Feature{tool.MultiNode}
	failure, _ := errors.AsType[*tool.CommandError](a.Start(t.Context(), tool.StartOptions{Nodes: 2, ExtraConfig: []string{"a.b=c d'"}}))
	if want := "c|d|state|kubeconfig|start|--nodes=2|--extra-config=a.b=c d'|"; failure == nil || failure.Output != want {
		t.Errorf("got %v, want %s", failure, want)
	}
}

func TestNoFlagOfAnUndeclaredFeatureIsPassed(t *testing.T) {
	if err := adapter(t, `[ "$*" = start ]`).Start(t.Context(), tool.StartOptions{Nodes: 1, Outside: tool.Online}); err != nil {
		t.Error(err)
	}
}

func TestStatusAsDocumented(t *testing.T) {
	got, err := adapter(t, `echo '{"state": "Running", "ingressHTTP": "h:1", "nodes": [{"name": "n", "sshAddress": "h:2", "sshUser": "u", "sshKey": "k"}]}'`).Status(t.Context())
	want := tool.Status{State: tool.Running, IngressHTTP: "h:1", Nodes: []tool.Node{{Name: "n", SSHAddress: "h:2", SSHUser: "u", SSHKey: "k"}}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestAWrongAnswerIsTheAdaptersFault(t *testing.T) {
	for answer, says := range map[string]string{
		"hello": "invalid character", `{"protocol": 2, "version": "v"}`: "protocol 2", `{"protocol": 1}`: "version",
		`{"protocol": 1, "version": "v", "features": ["test-host"]}`: `"test-host" is not among`,
	} {
		a := adapter(t, shell.Join("echo", answer))
		_, err := a.Describe(t.Context())
		_, statusErr := a.Status(t.Context())
		if !errors.Is(err, tool.ErrAdapter) || !strings.Contains(err.Error(), says) || !errors.Is(statusErr, tool.ErrAdapter) {
			t.Errorf("%s: got %v and %v", answer, err, statusErr)
		}
	}
}
