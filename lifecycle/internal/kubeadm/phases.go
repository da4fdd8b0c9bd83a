package kubeadm

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// RunPhase runs a phase of "kubeadm init", such as "addon/coredns".
// Each of those that drydock uses is safe to repeat.
func RunPhase(ctx context.Context, n *node.Node, phase string) error {
	command := append([]string{"kubeadm", "init", "phase"}, strings.Split(phase, "/")...)
	_, err := n.Work(ctx, append(command, "--config="+node.KubeadmConfig)...)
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

// Prepare gives a control plane the plan's files and valid certificates.
// first is the PKI of the first control plane, whose CAs the others share. It is empty for that one itself.
func Prepare(ctx context.Context, plan Plan, n *node.Node, first PKI) (PKI, error) {
	files, err := plan.files(n.Identity)
	if err == nil {
		err = syncFiles(ctx, n, files)
	}
	if err != nil {
		return PKI{}, err
	}
	ca, caErr := n.ReadFile(ctx, caPath)
	unchecked, uncheckedErr := n.ReadFile(ctx, node.PreflightPending)
	if err := cmp.Or(caErr, uncheckedErr); err != nil {
		return PKI{}, err
	}
	// kubeadm's preflight checks require free ports and empty directories, so they run only on a node that has no cluster yet.
	isNew := len(ca) == 0 || len(unchecked) > 0
	if isNew {
		if err := n.WriteFile(ctx, node.PreflightPending, []byte("preflight")); err != nil {
			return PKI{}, err
		}
	}
	// No kubeadm may run meanwhile: it would take a CA certificate whose key has yet to arrive for an external CA.
	if err := syncFiles(ctx, n, first.roots); err != nil {
		return PKI{}, err
	}
	var checking errgroup.Group
	if isNew {
		checking.Go(func() error { return preflight(ctx, plan.spec, n) })
	}
	pki, err := ensurePKI(ctx, n)
	return pki, cmp.Or(checking.Wait(), err)
}

func preflight(ctx context.Context, s spec.Spec, n *node.Node) error {
	if !s.Options.Skips(spec.PhasePreflight) {
		if _, err := n.Run(ctx, "systemctl", "start", n.RuntimeUnit, "drydock-network"); err != nil {
			return err
		}
		if err := RunPhase(ctx, n, string(spec.PhasePreflight)); err != nil {
			return err
		}
	}
	_, err := n.Run(ctx, "sh", "-ec", `rm "$0"; sync "${0%/*}"`, node.PreflightPending)
	return err
}

// PrintPhase returns, as YAML documents, the objects that an addon's phase would write.
func PrintPhase(ctx context.Context, n *node.Node, phase string) (string, error) {
	out, err := n.Run(ctx, slices.Concat([]string{"kubeadm", "init", "phase"}, strings.Split(phase, "/"), []string{"--print-manifest", "--config=" + node.KubeadmConfig})...)
	// kubeadm 1.37 first logs the patches that it applies, and leaves out the line break between a separator and a patched object.
	_, documents, _ := strings.Cut(out, "---")
	return strings.ReplaceAll(documents, "---apiVersion:", "---\napiVersion:"), err
}
