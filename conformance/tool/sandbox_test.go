package tool_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
)

func TestCommandsSeeOnlyTheSandboxsClusterAndAreRecorded(t *testing.T) {
	t.Setenv("KUBECONFIG", "/users/own")
	t.Setenv("KUBERNETES_SERVICE_HOST", "surrounding-cluster")
	var transcript strings.Builder
	sandbox := tool.Sandbox{Dir: t.TempDir(), Transcript: &transcript}
	out, err := sandbox.Run(t.Context(), nil, "sh", "-c", `echo "$KUBECONFIG$KUBERNETES_SERVICE_HOST"; echo "the" cause >&2; exit 3`)
	if out != sandbox.Kubeconfig()+"\n" {
		t.Errorf("the command saw %q", out)
	}
	failure, ok := errors.AsType[*tool.CommandError](err)
	if !ok || !strings.Contains(failure.Output, "the cause") || !strings.Contains(transcript.String(), "exit status 3") {
		t.Errorf("error %v, transcript:\n%s", err, transcript.String())
	}
}
