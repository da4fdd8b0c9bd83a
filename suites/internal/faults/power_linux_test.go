package faults

import (
	"errors"
	"os/exec"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
)

func TestAHostProcessHasBothTheMarkAndTheClustersName(t *testing.T) {
	sandbox := &tool.Sandbox{Cluster: "mine", Dir: t.TempDir()}
	start := func(arg, variable string) int {
		child := exec.CommandContext(t.Context(), "sh", "-c", "echo; read -r line", arg)
		child.Env = []string{variable}
		input, inErr := child.StdinPipe()
		output, outErr := child.StdoutPipe()
		if err := errors.Join(inErr, outErr); err != nil {
			t.Fatal(err)
		}
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = errors.Join(input.Close(), child.Wait()) })
		if _, err := output.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		return child.Process.Pid
	}
	want := start("--cluster=mine", sandbox.Mark())
	start("--cluster=other", sandbox.Mark())
	start("--cluster=mine", sandbox.Mark()+"-other")

	if found := HostProcesses(sandbox); len(found) != 1 || found[0].Pid != want {
		t.Errorf("found %v, want only process %d", found, want)
	}
}
