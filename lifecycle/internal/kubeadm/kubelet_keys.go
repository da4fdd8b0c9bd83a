package kubeadm

import (
	"context"
	"crypto/x509"
	"net/netip"
	"strings"

	"github.com/drydock/drydock/lifecycle/internal/node"
)

// IssueCredentials gives a worker a certificate in its own name, unless it has a
// fit one. Unlike "kubeadm join", this needs no token and no running API server.
func (t Trust) IssueCredentials(ctx context.Context, controlPlane, worker *node.Node, endpoint netip.AddrPort) error {
	own := t.server
	t.server = "https://" + endpoint.String()
	if current, err := worker.ReadFile(ctx, kubeletKubeconfig); err != nil || t.checkKubeconfig(current) == nil {
		return err
	}
	if _, err := worker.SyncFile(ctx, caPath, t.pem); err != nil {
		return err
	}
	// The kubelet complains every second about a folder that is missing.
	if _, err := worker.Run(ctx, "mkdir", "-p", manifestDir); err != nil {
		return err
	}
	kubeconfig, err := controlPlane.Run(ctx, "kubeadm", "kubeconfig", "user", "--config="+configPath,
		"--client-name=system:node:"+worker.Name, "--org=system:nodes")
	if err != nil {
		return err
	}
	return worker.WriteFile(ctx, kubeletKubeconfig, []byte(strings.Replace(kubeconfig, own, t.server, 1)))
}

// DropUnfitKubeletKeys removes those that a kubelet made itself and cannot use. It writes
// them without a sync, and after a power cut would exit on them again and again.
func (t Trust) DropUnfitKubeletKeys(ctx context.Context, n *node.Node) error {
	const dir = "/var/lib/kubelet/pki/"
	for _, pair := range []struct {
		certificate, key string
		issuer           *x509.Certificate
	}{{"kubelet.crt", "kubelet.key", nil}, {"kubelet-client-current.pem", "kubelet-client-current.pem", t.authority}} {
		certificate, err := n.ReadFile(ctx, dir+pair.certificate)
		if err != nil {
			return err
		}
		key, err := n.ReadFile(ctx, dir+pair.key)
		if err != nil {
			return err
		}
		if _, flaw := checkPair(certificate, key, pair.issuer); flaw != nil {
			if _, err := n.Run(ctx, "rm", "-f", dir+pair.certificate, dir+pair.key); err != nil {
				return err
			}
		}
	}
	return nil
}
