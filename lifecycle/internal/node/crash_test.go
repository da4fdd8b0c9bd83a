package node

import (
	"strings"
	"testing"
)

func TestComplaintIsFoundBeforeTheUsage(t *testing.T) {
	usage := strings.Repeat("  --flag string   what it does\n", 200)
	for _, line := range []string{
		"Error: unknown flag: --nope",
		"flag provided but not defined: -nope",
		`E0101 run.go:72] "command failed" err="no such file"`,
	} {
		if got := fatalLine("starting\n" + line + "\n" + usage); got != line {
			t.Errorf("got %q, want %q", got, line)
		}
	}
	if got := fatalLine(usage + "last words"); !strings.HasSuffix(got, "last words") || len(got) > 200 {
		t.Errorf("with no known form, got %q", got)
	}
}

func TestAContainerThatWasStoppedFromOutsideHasNotFailed(t *testing.T) {
	for c, want := range map[Container]bool{
		{Exited: true, ExitCode: 1}: true,
		{Exited: true, ExitCode: 128, Message: "OCI runtime create failed: no such file"}:      true,
		{Exited: true, ExitCode: 128, Message: "failed to create shim task: context canceled"}: false,
		{Exited: true, ExitCode: 137}: false,
		{Running: true}:               false,
	} {
		if c.Failed() != want {
			t.Errorf("%+v: want %v", c, want)
		}
	}
}
