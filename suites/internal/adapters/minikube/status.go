package minikube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
)

type nodeStatus struct {
	Name, Host, Kubelet, APIServer string
	Worker                         bool
}

// readNodes takes the output of status, which is an object for one node and a list for several.
func readNodes(out string) (nodes []nodeStatus, state tool.State, err error) {
	if out = strings.TrimSpace(out); strings.HasPrefix(out, "{") {
		out = "[" + out + "]"
	}
	if err := json.Unmarshal([]byte(out), &nodes); err != nil || len(nodes) == 0 {
		return nil, "", fmt.Errorf("%w: no nodes in the status %q", tool.ErrAdapter, out)
	}
	running, stopped := 0, 0
	for _, node := range nodes {
		if node.Host == "Running" && node.Kubelet == "Running" && (node.Worker || node.APIServer == "Running") {
			running++
		} else if node.Host == "Stopped" {
			stopped++
		}
	}
	switch len(nodes) {
	case running:
		return nodes, tool.Running, nil
	case stopped:
		return nodes, tool.Stopped, nil
	}
	return nodes, "Degraded", nil
}

// Status implements tool.Tool.
func (t Tool) Status(ctx context.Context) (status tool.Status, err error) {
	// An exit code of up to 7 is a bit mask of the components that are down.
	const allDown, noProfile = 7, 85
	out, err := t.output(ctx, "status", "--output=json")
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case exited && exit.ExitCode() == noProfile:
		return tool.Status{State: tool.Absent}, nil
	case err != nil && (!exited || exit.ExitCode() > allDown || out == ""):
		return status, err
	}
	nodes, state, err := readNodes(out)
	if err != nil {
		return status, err
	}
	status.State = state
	for _, said := range nodes {
		node := tool.Node{Name: said.Name}
		if t.bare() {
			node.Name, err = os.Hostname()
		} else if said.Host == "Running" {
			err = t.findLogin(tool.Unwatched(ctx), &node)
		}
		if err != nil {
			return status, fmt.Errorf("%w: %w", tool.ErrAdapter, err)
		}
		status.Nodes = append(status.Nodes, node)
	}
	if state == tool.Running {
		err = t.findIngress(tool.Unwatched(ctx), &status)
	}
	return status, err
}

// findLogin reads the machine's file, since no command gives the user or the port.
func (t Tool) findLogin(ctx context.Context, node *tool.Node) error {
	dir := filepath.Join(t.home(), "machines", node.Name)
	content, err := os.ReadFile(filepath.Join(dir, "config.json"))
	if err != nil {
		return err
	}
	var machine struct {
		Driver struct {
			IPAddress, SSHUser, SSHKeyPath string
			SSHPort                        int
		}
	}
	if err := json.Unmarshal(content, &machine); err != nil {
		return err
	}
	d := machine.Driver
	node.SSHUser, node.SSHKey = cmp.Or(d.SSHUser, "docker"), cmp.Or(d.SSHKeyPath, filepath.Join(dir, "id_rsa"))
	switch {
	case t.container():
		out, err := t.Sandbox.Run(ctx, nil, t.Sandbox.Driver, "port", node.Name, "22/tcp")
		node.SSHAddress, _, _ = strings.Cut(out, "\n")
		return err
	case d.SSHPort == 0 || d.SSHPort == 22 || t.Sandbox.Driver == "ssh":
		node.SSHAddress = net.JoinHostPort(d.IPAddress, fmt.Sprint(cmp.Or(d.SSHPort, 22)))
	default: // The port is forwarded through the hypervisor's NAT.
		node.SSHAddress = net.JoinHostPort("127.0.0.1", fmt.Sprint(d.SSHPort))
	}
	return nil
}

func (t Tool) findIngress(ctx context.Context, status *tool.Status) error {
	out, err := t.output(ctx, "addons", "list", "--output=json")
	if err != nil {
		return err
	}
	var addons map[string]struct{ Status string }
	if err := json.Unmarshal([]byte(out), &addons); err != nil {
		return fmt.Errorf("%w: read the addons: %w", tool.ErrAdapter, err)
	}
	if addons["ingress"].Status != "enabled" {
		return nil
	}
	out, err = t.output(ctx, "ip")
	host := strings.TrimSpace(out)
	status.IngressHTTP, status.IngressHTTPS = net.JoinHostPort(host, "80"), net.JoinHostPort(host, "443")
	return err
}
