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
	ca, caErr := n.ReadFile(ctx, caPath)
	unchecked, uncheckedErr := n.ReadFile(ctx, uncheckedPath)
	if err := cmp.Or(caErr, uncheckedErr); err != nil {
		return PKI{}, err
	}
	var checking errgroup.Group
	// The checks ask for free ports and empty directories, so they fit only a node with no cluster on it.
	if len(ca) == 0 || len(unchecked) > 0 {
		if err := n.WriteFile(ctx, uncheckedPath, []byte("preflight")); err != nil {
			return PKI{}, err
		}
		checking.Go(func() error { return preflight(ctx, plan.spec, n) })
	}
	var pki PKI
	if err = syncFiles(ctx, n, first.roots); err == nil {
		pki, err = ensurePKI(ctx, n)
	}
	return pki, cmp.Or(checking.Wait(), err)
}

// uncheckedPath is there from before a node has certificates until it has passed kubeadm's checks.
const uncheckedPath = "/etc/drydock/unchecked"

func preflight(ctx context.Context, s spec.Spec, n *node.Node) error {
	if !s.Options.Skips(spec.PhasePreflight) {
		if _, err := n.Run(ctx, "systemctl", "start", n.RuntimeUnit, "drydock-network"); err != nil {
			return err
		}
		if err := RunPhase(ctx, n, string(spec.PhasePreflight)); err != nil {
			return err
		}
	}
	_, err := n.Run(ctx, "sh", "-ec", `rm "$0"; sync "${0%/*}"`, uncheckedPath)
	return err
}

// PrintPhase returns, as YAML documents, the objects that an addon's phase would write.
func PrintPhase(ctx context.Context, n *node.Node, phase string) (string, error) {
	out, err := n.Run(ctx, slices.Concat([]string{"kubeadm", "init", "phase"}, strings.Split(phase, "/"), []string{"--print-manifest", "--config=" + configPath})...)
	// kubeadm 1.37 first logs the patches that it applies, and leaves out the line break between a separator and a patched object.
	_, documents, _ := strings.Cut(out, "---")
	return strings.ReplaceAll(documents, "---apiVersion:", "---\napiVersion:"), err
}
