package bench

import (
	"context"
	"errors"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
)

// unsandboxed gives no version, and starts without Sandbox.Run.
type unsandboxed struct {
	tool.Tool
	deleted bool
}

func (*unsandboxed) Describe(context.Context) (tool.Info, error)    { return tool.Info{}, nil }
func (*unsandboxed) Prepare(context.Context, []tool.Feature) error  { return nil }
func (*unsandboxed) Start(context.Context, tool.StartOptions) error { return nil }
func (u *unsandboxed) Delete(context.Context) error                 { u.deleted = true; return nil }

func TestACommandThatCannotBeTimedIsTheAdaptersFaultAndItsClusterIsDeleted(t *testing.T) {
	subject := &unsandboxed{}
	runner := Local{Dir: t.TempDir(), NewTool: func(*tool.Sandbox) tool.Tool { return subject }}
	if err := runner.Prepare(t.Context()); !errors.Is(err, tool.ErrAdapter) || !subject.deleted {
		t.Errorf("got %v, deleted: %t", err, subject.deleted)
	}
}
