package converge

import (
	"context"
	"testing"

	"github.com/drydock/drydock/lifecycle/internal/instancetest"
)

func TestARestartForTheProxyThatWasCutShortIsMadeUpFor(t *testing.T) {
	n, conn := instancetest.Node(t)
	for _, script := range []string{"export HTTP_PROXY=http://proxy.invalid\n", ""} {
		conn.Outcome = context.Canceled
		if setProxy(t.Context(), n, []byte(script)) == nil {
			t.Fatal("containerd was not restarted")
		}
		conn.Outcome, conn.Commands = nil, 0
		instancetest.Must(t, setProxy(t.Context(), n, []byte(script)))
		instancetest.Must(t, setProxy(t.Context(), n, []byte(script)))
		if conn.Commands != 1 {
			t.Errorf("two more starts with %q restarted it %d times", script, conn.Commands)
		}
	}
}
