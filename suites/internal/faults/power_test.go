package faults

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/drydock/drydock/conformance/tool"
)

// slow has a node that answers no command in time.
type slow struct{ tool.Tool }

func (slow) Exec(ctx context.Context, _, _ string) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
}

func TestAProbeThatRanOutOfTimeIsNoPowerCut(t *testing.T) {
	if err := (PowerSwitch{tool: slow{}}).Cut(t.Context(), time.Millisecond); !errors.Is(err, tool.ErrAdapter) {
		t.Errorf("got %v", err)
	}
}
