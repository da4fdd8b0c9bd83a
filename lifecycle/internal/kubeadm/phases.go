package kubeadm

import (
	"cmp"
	"context"
	"strings"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// RunPhase runs a phase of "kubeadm init", such as "addon/coredns".
// Each of those that drydock uses is safe to repeat.
func RunPhase(ctx context.Context, n *node.Node, phase string) error {
	command := append([]string{"kubeadm", "init", "phase"}, strings.Split(phase, "/")...)
	_, err := n.Work(ctx, append(command, "--config="+configPath)...)
	return err
}

func syncFiles(ctx context.Context, n *node.Node, files map[string][]byte) error {
	for path, content := range files {
		if _, err := n.SyncFile(ctx, path, content); err != nil {
			return err
		}
	}
	return nil
}

// Prepare gives a control plane the plan's files and certificates that are fit for use.
// Every one but the first is given the first's PKI, whose authorities it then shares.
func Prepare(ctx context.Context, plan Plan, n *node.Node, first PKI) (PKI, error) {
	files, err := plan.files(n.Identity)
	if err := cmp.Or(err, syncFiles(ctx, n, files)); err != nil {
		return PKI{}, err
	}
	ca, err := n.ReadFile(ctx, caPath)
	if err != nil {
		return PKI{}, err
	}
	// The checks ask for free ports and empty folders, so they fit only a node with no cluster on it.
	if len(ca) == 0 && !plan.spec.Options.Skips(spec.PhasePreflight) {
		if _, err := n.Run(ctx, "systemctl", "start", n.RuntimeUnit, "drydock-network"); err != nil {
			return PKI{}, err
		}
		if err := RunPhase(ctx, n, string(spec.PhasePreflight)); err != nil {
			return PKI{}, err
		}
	}
	if err := syncFiles(ctx, n, first.roots); err != nil {
		return PKI{}, err
	}
	return ensurePKI(ctx, n)
}
