// Package cluster gives a Go program or test real Kubernetes clusters. The directory examples/gotest shows how.
//
// They are the same clusters that the drydock command manages, so the command can inspect, change and delete them. The
// package reads the same environment variables as the command, but does not modify the user's kubeconfig.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/drydock/drydock/internal/app"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/lifecycle"
)

// Manager acts on clusters by name. Get it from [Main]. It is safe for concurrent use.
type Manager struct {
	// Home is the state directory. Empty means the drydock command's. Clusters that a test starts in another directory are
	// still covered by "drydock list" and "drydock delete --all", in case the test times out.
	Home string
	// Progress, if set, receives a line for each step.
	Progress io.Writer

	fromMain bool
}

func (m Manager) with(ctx context.Context, act func(*lifecycle.Manager) error) (err error) {
	if !m.fromMain {
		return errors.New("this cluster.Manager did not come from cluster.Main")
	}
	inner := &lifecycle.Manager{Progress: progress.New(cmp.Or(m.Progress, io.Discard), 0)}
	if m.Home != "" {
		if inner.Home, err = filepath.Abs(m.Home); err != nil {
			return err
		}
	}
	if err := app.Configure(inner); err != nil {
		return err
	}
	inner.KubeconfigPath = filepath.Join(inner.Home, "contexts")
	return fault.IfInterrupted(ctx, act(inner))
}

// Start creates, starts, changes or repairs the cluster. Once the cluster is usable, Start returns the path of a
// kubeconfig for that cluster only. A cluster that failed to start is left for inspection, so delete it in either
// case.
func (m Manager) Start(ctx context.Context, name string, options Options) (kubeconfig string, err error) {
	err = m.with(ctx, func(inner *lifecycle.Manager) error {
		change, err := options.change(ctx)
		if err != nil {
			return err
		}
		if err := linkTestHome(inner); err != nil {
			return err
		}
		if _, err := inner.Start(ctx, name, change); err != nil {
			return err
		}
		kubeconfig, err = inner.Kubeconfig(ctx, name)
		return err
	})
	return kubeconfig, err
}

// linkTestHome makes a test's clusters visible to the drydock command, because a test's cleanup does not run if it
// times out or is killed.
func linkTestHome(inner *lifecycle.Manager) error {
	// If the default state directory cannot be determined, there is nowhere to put the link.
	if home, err := userdirs.Home(); err == nil && testing.Testing() {
		return inner.ShowIn(home)
	}
	return nil
}

// LoadImage loads an image onto every node. The image is an archive, an OCI layout, or a name in Docker, Podman or a
// registry.
func (m Manager) LoadImage(ctx context.Context, name, image string) error {
	return m.with(ctx, func(inner *lifecycle.Manager) error {
		_, err := inner.LoadImage(ctx, name, lifecycle.ImageSource{Text: image})
		return err
	})
}

// Stop terminates the pods, honouring their preStop hooks and grace periods, and powers the nodes off. Their data is
// kept.
func (m Manager) Stop(ctx context.Context, name string) error {
	return m.with(ctx, func(inner *lifecycle.Manager) error { return inner.Stop(ctx, name) })
}

// Delete removes the cluster and its data. It succeeds if there is none.
func (m Manager) Delete(ctx context.Context, name string) error {
	return m.with(ctx, func(inner *lifecycle.Manager) error {
		_, err := inner.Delete(ctx, name)
		return err
	})
}

// Explain returns an error's reason code, as docs/reference/reason-codes.md lists them, and what to do about it.
func Explain(err error) (reason, advice string) {
	code, advice := fault.Explain(err)
	return string(code), advice
}
