package lifecycle

import (
	"context"
	"testing"
)

func TestARestartForTheProxyThatWasCutShortIsMadeUpFor(t *testing.T) {
	n, conn := stubNode(t)
	for _, script := range []string{"export HTTP_PROXY=http://proxy.invalid\n", ""} {
		conn.outcome = context.Canceled
		if setProxy(t.Context(), n, []byte(script)) == nil {
			t.Fatal("containerd was not restarted")
		}
		conn.outcome, conn.commands = nil, 0
		must(t, setProxy(t.Context(), n, []byte(script)))
		must(t, setProxy(t.Context(), n, []byte(script)))
		if conn.commands != 1 {
			t.Errorf("two more starts with %q restarted it %d times", script, conn.commands)
		}
	}
}
