package soak

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/probe"
)

const sharedDir = "/mnt/soak"

func (w *world) Share(ctx context.Context, on bool) error {
	dir := filepath.Dir(w.f.WriteFile("shared/mark", "shared"))
	if w.port == 0 {
		w.port = w.f.FreePort(ctx)
	}
	if on {
		// The host port is forwarded to the kubelet's, which answers even a request without TLS.
		return w.Start(ctx, tool.StartOptions{Port: fmt.Sprint(w.port, ":10250"), Mount: dir + ":" + sharedDir})
	}
	return w.Start(ctx, tool.StartOptions{UnsetPort: fmt.Sprint(w.port), UnsetMount: sharedDir})
}

// shared reports whether the port and the mount are in place, and fails if they disagree on any node.
func (w *world) shared(ctx context.Context, nodes []tool.Node) (bool, error) {
	if w.port == 0 {
		return false, nil
	}
	answer, _ := probe.Get(ctx, probe.Loopback(w.port), w.f.Timeouts.Request)
	open := answer != ""
	for _, node := range nodes {
		mark, err := w.Exec(ctx, node.Name, "cat "+sharedDir+"/mark 2>/dev/null || true")
		if mounted := mark != ""; err != nil || mounted != open {
			return open, errors.Join(fmt.Errorf("the port is open: %t, but %s has the mount: %t", open, node.Name, mounted), err)
		}
	}
	return open, nil
}
