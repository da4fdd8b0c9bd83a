package selfcheck

import (
	"context"
	_ "embed"
	"errors"
	"net"
	"os"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
)

// saboteur wraps a working tool, and is embedded by each type that injects a bug. An
// error while injecting one is the suite's, not the tool's.
type saboteur struct {
	tool.Tool
	sandbox *tool.Sandbox
}

func (s saboteur) status(ctx context.Context) tool.Status {
	status, err := s.Status(ctx)
	framework.Arrange(err)
	return status
}

func (s saboteur) exec(ctx context.Context, node, script string, args ...string) string {
	out, err := s.Exec(ctx, node, shell.Join(append([]string{"sh", "-ec", script, "script"}, args...)...))
	framework.Arrange(err)
	return out
}

//go:embed hide-keys.sh
var hideKeysScript string

// keyLoser removes a worker's SSH key after a restart. It acts after the start,
// because a working tool supplies the key at each boot.
type keyLoser struct {
	saboteur
	stopped bool
}

func (s *keyLoser) Stop(ctx context.Context) error {
	s.stopped = true
	return s.Tool.Stop(ctx)
}

func (s *keyLoser) Start(ctx context.Context, options tool.StartOptions) error {
	if err := s.Tool.Start(ctx, options); err != nil || !s.stopped {
		return err
	}
	// The first node is the control plane, so the second is a worker.
	s.exec(ctx, s.status(ctx).Nodes[1].Name, hideKeysScript)
	return nil
}

type identitySwapper struct{ saboteur }

//go:embed swap-identity.sh
var swapIdentityScript string

func (s identitySwapper) Start(ctx context.Context, options tool.StartOptions) error {
	before := s.status(ctx)
	if err := s.Tool.Start(ctx, options); err != nil || before.State == tool.Absent {
		return err
	}
	nodes := s.status(ctx).Nodes
	s.exec(ctx, nodes[0].Name, swapIdentityScript, nodes[len(nodes)-1].Name)
	return nil
}

type optionDropper struct{ saboteur }

func (s optionDropper) Start(ctx context.Context, options tool.StartOptions) error {
	if s.status(ctx).State != tool.Absent {
		options.ExtraConfig = nil
	}
	return s.Tool.Start(ctx, options)
}

type phaseForgetter struct{ saboteur }

func (s phaseForgetter) Start(ctx context.Context, options tool.StartOptions) error {
	if s.status(ctx).State != tool.Absent {
		options.UnsetExtraConfig = []string{"kubeadm.skip-phases"}
	}
	return s.Tool.Start(ctx, options)
}

type plainSSHUser struct{ saboteur }

func (s plainSSHUser) Exec(ctx context.Context, _, command string) (string, error) {
	node := s.status(ctx).Nodes[0]
	host, port, err := net.SplitHostPort(node.SSHAddress)
	framework.Arrange(err)
	// Running it through env looks ssh up on the sandbox's PATH, not on this process's.
	return s.sandbox.Run(ctx, nil, "env", "ssh", "-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile="+os.DevNull,
		"-i", node.SSHKey, "-p", port, "-l", node.SSHUser, host, command)
}

// ingressFaker disables the addon right after enabling it, and keeps reporting its address.
type ingressFaker struct {
	saboteur
	address string
}

func (s *ingressFaker) EnableIngress(ctx context.Context, image string) error {
	framework.Arrange(s.Tool.EnableIngress(ctx, image))
	s.address = s.status(ctx).IngressHTTP
	framework.Arrange(s.DisableIngress(ctx))
	return nil
}

func (s *ingressFaker) Status(ctx context.Context) (tool.Status, error) {
	status, err := s.Tool.Status(ctx)
	status.IngressHTTP = s.address
	return status, err
}

type causeHider struct{ saboteur }

func (s causeHider) EnableIngress(ctx context.Context, image string) error {
	err := s.Tool.EnableIngress(ctx, image)
	if failure, ran := errors.AsType[*tool.CommandError](err); ran {
		failure.Output = "timed out waiting for the condition"
	}
	return err
}

type recreator struct{ saboteur }

func (s recreator) Start(ctx context.Context, options tool.StartOptions) error {
	if s.status(ctx).State == tool.Stopped {
		framework.Arrange(s.Delete(ctx))
	}
	return s.Tool.Start(ctx, options)
}
