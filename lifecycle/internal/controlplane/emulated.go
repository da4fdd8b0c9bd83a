package controlplane

import (
	"context"

	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

// favourAPIServer is for a node whose CPU is emulated. It keeps those that wait for
// a starting API server from taking its CPU. awaitServers brings the controllers back.
//
// With this, slower probes and slower polling, a first start under QEMU 7.2 takes 6.5 minutes instead of 13.
func favourAPIServer(ctx context.Context, p *Node) error {
	// If containerd is not up yet, nothing runs.
	if container, _ := p.Container(ctx, node.WithAnnotation(kubeadm.RevisionKey, p.apiServer().Revision)); container.Running {
		return nil
	}
	// The controller manager of Kubernetes 1.37 exits after 10 s without an API server, and would be started again and again.
	for _, pod := range p.clients() {
		if err := pod.Remove(ctx, p.Node); err != nil {
			return err
		}
	}
	// The kubelet's retries, and the logging of their failures, would take half of the CPU.
	_, err := p.Run(ctx, "systemctl", "set-property", "--runtime", "system.slice", "CPUWeight=20")
	return err
}
