// Package minikube adapts minikube's command line, as of v1.38.
package minikube

import (
	"context"
	"fmt"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
)

// Tool runs the minikube binary in a sandbox, with a MINIKUBE_HOME of its own.
type Tool struct {
	tool.Undeclared
	Sandbox *tool.Sandbox
	Binary  string
	// Cache keeps minikube's downloads from one spec to the next.
	Cache string
	// Offline is set where nothing can be downloaded.
	Offline *Offline
}

// Offline describes a host on which minikube's binaries and images were installed beforehand.
type Offline struct {
	KubernetesVersion, Setup string
	// BaseImage, if set, is the image of a node that is a container.
	BaseImage string
}

var _ tool.Tool = Tool{}

// bare reports whether this machine is the node.
func (t Tool) bare() bool { return t.Sandbox.Driver == "none" }

func (t Tool) profile() string {
	if t.bare() {
		return "minikube" // In minikube v1.38 the driver none refuses any other profile name.
	}
	return t.Sandbox.Cluster
}

func (t Tool) output(ctx context.Context, args ...string) (string, error) {
	if err := t.makeHome(); err != nil {
		return "", fmt.Errorf("%w: %w", tool.ErrAdapter, err)
	}
	return t.Sandbox.Run(ctx, []string{
		"MINIKUBE_HOME=" + t.home(), "MINIKUBE_WANTUPDATENOTIFICATION=false", "MINIKUBE_IN_STYLE=false", "LC_ALL=C",
	}, t.Binary, append([]string{"--profile=" + t.profile()}, args...)...)
}

func (t Tool) run(ctx context.Context, args ...string) error {
	_, err := t.output(ctx, args...)
	return err
}

// List implements tool.Tool.
func (t Tool) List(ctx context.Context) (string, error) { return t.output(ctx, "profile", "list") }

// Stop implements tool.Tool.
func (t Tool) Stop(ctx context.Context) error { return t.run(ctx, "stop") }

// Delete implements tool.Tool.
func (t Tool) Delete(ctx context.Context) error { return t.run(ctx, "delete") }

// Exec implements tool.Tool.
func (t Tool) Exec(ctx context.Context, node, command string) (string, error) {
	if t.bare() { // minikube ssh does not work with the driver none.
		return t.Sandbox.Run(ctx, nil, "sudo", "-n", "sh", "-c", command)
	}
	out, err := t.output(ctx, "ssh", "--node="+node, "--", shell.Join("sudo", "sh", "-c", command))
	// In v1.38 minikube ssh always allocates a terminal, which turns LF into CRLF.
	return strings.ReplaceAll(out, "\r\n", "\n"), err
}

// LoadImage implements tool.Tool.
func (t Tool) LoadImage(ctx context.Context, archive string) error {
	return t.run(ctx, "image", "load", archive)
}

// AddNode implements tool.Tool.
func (t Tool) AddNode(ctx context.Context) error { return t.run(ctx, "node", "add") }

// DeleteNode implements tool.Tool.
func (t Tool) DeleteNode(ctx context.Context, node string) error {
	return t.run(ctx, "node", "delete", node)
}

// StartNode implements tool.Tool.
func (t Tool) StartNode(ctx context.Context, node string) error {
	return t.run(ctx, "node", "start", node)
}

// StopNode implements tool.Tool.
func (t Tool) StopNode(ctx context.Context, node string) error {
	return t.run(ctx, "node", "stop", node)
}

// EnableIngress implements tool.Tool.
func (t Tool) EnableIngress(ctx context.Context, _ string) error {
	return t.run(ctx, "addons", "enable", "ingress")
}

// DisableIngress implements tool.Tool.
func (t Tool) DisableIngress(ctx context.Context) error {
	return t.run(ctx, "addons", "disable", "ingress")
}
