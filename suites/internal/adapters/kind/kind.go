// Package kind adapts kind's command line, as of v0.33. kind cannot stop or change a cluster.
package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fault"
)

// Tool runs the kind binary in a sandbox. kind keeps no state but its containers and the kubeconfig.
type Tool struct {
	tool.Undeclared
	Sandbox *tool.Sandbox
	Binary  string
	// Offline is set where nothing can be downloaded.
	Offline *Offline
}

// Offline describes a host whose engine was given a node image beforehand.
type Offline struct{ Image, KubernetesVersion, Setup string }

var _ tool.Tool = Tool{}

func (t Tool) output(ctx context.Context, args ...string) (string, error) {
	return t.Sandbox.Run(ctx, []string{"KIND_EXPERIMENTAL_PROVIDER=" + t.Sandbox.Driver, "KIND_CLUSTER_NAME=" + t.Sandbox.Cluster}, t.Binary, args...)
}

func (t Tool) run(ctx context.Context, args ...string) error {
	_, err := t.output(ctx, append(args, "--name="+t.Sandbox.Cluster)...)
	return err
}

// Describe implements tool.Tool.
func (t Tool) Describe(ctx context.Context) (tool.Info, error) {
	// kind v0.33 only warns about an unknown provider, and picks another.
	if engines := []string{"docker", "podman", "nerdctl"}; !slices.Contains(engines, t.Sandbox.Driver) {
		return tool.Info{}, fault.New(fault.BadInput, "kind has no driver %s", t.Sandbox.Driver).Advise("Choose from: %s.", strings.Join(engines, ", "))
	}
	out, err := t.output(ctx, "version", "--quiet")
	if err != nil {
		return tool.Info{}, fault.New(fault.HostUnsuitable, "%w", err).Advise("Put kind on the PATH.")
	}
	info := tool.Info{Version: "v" + strings.TrimSpace(out), Features: []tool.Feature{tool.MultiNode, tool.ExtraConfig, tool.NestedProxyFields, tool.SideBySide}}
	if t.Offline != nil {
		info.KubernetesVersion, info.Setup = t.Offline.KubernetesVersion, t.Offline.Setup
	}
	return info, nil
}

// Prepare implements tool.Tool. It creates a cluster once, which pulls the node image. If kind cannot run
// on this host at all, that is then a set-up error and not a failure of every spec.
func (t Tool) Prepare(ctx context.Context, _ []tool.Feature) error {
	return errors.Join(t.Start(ctx, tool.StartOptions{}), t.Delete(context.WithoutCancel(ctx)))
}

// Start implements tool.Tool.
func (t Tool) Start(ctx context.Context, options tool.StartOptions) error {
	path := filepath.Join(t.Sandbox.Dir, "kind.yaml")
	content, err := config(options)
	if err == nil {
		err = os.WriteFile(path, content, 0o600)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", tool.ErrAdapter, err)
	}
	// Without --wait, kind does not claim that the cluster is ready.
	args := []string{"create", "cluster", "--config=" + path, "--wait=5m"}
	if t.Offline != nil {
		args = append(args, "--image="+t.Offline.Image)
	}
	return t.run(ctx, args...)
}

// Delete implements tool.Tool.
func (t Tool) Delete(ctx context.Context) error { return t.run(ctx, "delete", "cluster") }

// Status implements tool.Tool. kind knows only whether a cluster exists.
func (t Tool) Status(ctx context.Context) (tool.Status, error) {
	out, err := t.output(ctx, "get", "nodes", "--name="+t.Sandbox.Cluster)
	status := tool.Status{State: tool.Absent}
	// "control-plane" sorts before "worker".
	for _, name := range slices.Sorted(strings.FieldsSeq(out)) {
		status.State, status.Nodes = tool.Running, append(status.Nodes, tool.Node{Name: name})
	}
	return status, err
}

// Exec implements tool.Tool.
func (t Tool) Exec(ctx context.Context, node, command string) (string, error) {
	return t.Sandbox.Run(ctx, nil, t.Sandbox.Driver, "exec", node, "sh", "-c", command)
}

// LoadImage implements tool.Tool.
func (t Tool) LoadImage(ctx context.Context, archive string) error {
	return t.run(ctx, "load", "image-archive", archive)
}
