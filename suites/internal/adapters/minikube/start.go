package minikube

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fault"
)

// home returns MINIKUBE_HOME. It ends in .minikube, which minikube would otherwise append.
func (t Tool) home() string { return filepath.Join(t.Sandbox.StateDir(), ".minikube") }

func (t Tool) makeHome() error {
	if err := errors.Join(os.MkdirAll(t.home(), 0o700), os.MkdirAll(t.Cache, 0o755)); err != nil {
		return err
	}
	if err := os.Symlink(t.Cache, filepath.Join(t.home(), "cache")); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (t Tool) container() bool { return t.Sandbox.Driver == "docker" || t.Sandbox.Driver == "podman" }

// Describe implements tool.Tool. It omits ingress-image, because minikube v1.38 cannot switch back
// to its default image, and sizes, because it refuses a node with one CPU.
func (t Tool) Describe(ctx context.Context) (tool.Info, error) {
	out, err := t.output(ctx, "version", "--short")
	if err != nil {
		return tool.Info{}, fault.New(fault.HostUnsuitable, "%w", err).Advise("Put minikube on the PATH.")
	}
	info := tool.Info{Version: strings.TrimSpace(out), Features: []tool.Feature{tool.Restart, tool.ExtraConfig, tool.Listing}}
	switch {
	case t.bare():
		info.Features = append(info.Features, tool.WholeMachine)
	case t.Sandbox.Driver == "ssh":
		info.Features = append(info.Features, tool.WholeMachine, tool.SSH)
	case t.container():
		info.Features = append(info.Features, tool.MultiNode, tool.NodeCommands, tool.SSH, tool.SideBySide, tool.PowerCut)
	default:
		info.Features, info.Slowdown = append(info.Features, tool.MultiNode, tool.NodeCommands, tool.SSH, tool.SideBySide, tool.PowerCut, tool.OwnClock), 2
	}
	// With the other drivers the host has no route to the node, and ingress would need minikube tunnel.
	if !slices.Contains([]string{"podman", "qemu", "qemu2"}, t.Sandbox.Driver) && (runtime.GOOS == "linux" || !t.container()) {
		info.Features = append(info.Features, tool.IngressAddon)
	}
	if t.Offline != nil {
		info.KubernetesVersion, info.Setup = t.Offline.KubernetesVersion, t.Offline.Setup
		info.Withheld = map[tool.Feature]string{tool.IngressAddon: "minikube's ingress images cannot be had offline"}
	}
	return info, nil
}

// Prepare implements tool.Tool. It starts a cluster once, which fills the cache. If minikube cannot run
// on this host at all, that is then a set-up error and not a failure of every spec.
func (t Tool) Prepare(ctx context.Context, _ []tool.Feature) error {
	return errors.Join(t.Start(ctx, tool.StartOptions{}), t.Delete(context.WithoutCancel(ctx)))
}

// Start implements tool.Tool.
func (t Tool) Start(ctx context.Context, o tool.StartOptions) error {
	// minikube has no offline mode for a cluster.
	o.Outside = ""
	args := append([]string{"start", "--interactive=false"}, o.Flags()...)
	if t.Offline != nil {
		args = append(args, "--preload=false", "--cache-images=false", "--install-addons=false")
	}
	// The remaining flags are for a new cluster only, so that a later start has none.
	if _, err := os.Stat(filepath.Join(t.home(), "profiles", t.profile(), "config.json")); err == nil {
		return t.run(ctx, args...)
	}
	args = append(args, "--driver="+t.Sandbox.Driver, "--container-runtime=containerd")
	if t.Offline != nil {
		args = append(args, "--kubernetes-version="+t.Offline.KubernetesVersion)
		if t.Offline.BaseImage != "" {
			args = append(args, "--base-image="+t.Offline.BaseImage)
		}
	}
	if t.Sandbox.Machines != nil {
		machine := t.Sandbox.Machines[0]
		user, address, _ := strings.Cut(machine.Address, "@")
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return fmt.Errorf("%w: %s is not USER@HOST:PORT", tool.ErrAdapter, machine.Address)
		}
		args = append(args, "--ssh-user="+user, "--ssh-ip-address="+host, "--ssh-port="+port, "--ssh-key="+machine.Key)
	}
	return t.run(ctx, args...)
}
