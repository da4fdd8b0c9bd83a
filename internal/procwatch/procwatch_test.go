package procwatch_test

import (
	"os"
	"testing"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/procwatch"
)

func TestAWatchKillsAtTheLineAndSparesTheAdaptersQuestions(t *testing.T) {
	sandbox := tool.Sandbox{Dir: t.TempDir()}
	watch := &procwatch.Watch{Signal: os.Kill, When: func(lines []procwatch.Line) bool { return len(lines) == 2 }}
	ctx := watch.On(t.Context())
	if _, err := sandbox.Run(tool.Unwatched(ctx), nil, "sh", "-c", "echo a; echo b; echo c"); err != nil || watch.Lines != nil {
		t.Fatalf("saw %v: %v", watch.Lines, err)
	}
	_, err := sandbox.Run(ctx, nil, "sh", "-c", `printf 'one\n\nt' >&2; echo wo >&2; exec sleep 60`)
	if err == nil || watch.Signalled.IsZero() || len(watch.Lines) != 2 || watch.Lines[1].Text != "two" {
		t.Errorf("saw %v, signalled at %v: %v", watch.Lines, watch.Signalled, err)
	}
}
