package kubeadm

import (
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

// Prepare gives the control plane the plan's files and certificates that are fit for use.
func Prepare(ctx context.Context, s spec.Spec, plan Plan, n *node.Node) (PKI, error) {
	for path, content := range plan.Files {
		if _, err := n.SyncFile(ctx, path, content); err != nil {
			return PKI{}, err
		}
	}
	ca, err := n.ReadFile(ctx, caPath)
	if err != nil {
		return PKI{}, err
	}
	// The checks ask for free ports and empty folders, so they fit only a node with no cluster on it.
	if len(ca) == 0 && !s.Options.Skips(spec.PhasePreflight) {
		if _, err := n.Run(ctx, "systemctl", "start", n.RuntimeUnit, "drydock-network"); err != nil {
			return PKI{}, err
		}
		if err := RunPhase(ctx, n, string(spec.PhasePreflight)); err != nil {
			return PKI{}, err
		}
	}
	return ensurePKI(ctx, n)
}
