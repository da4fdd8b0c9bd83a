package kubeadm

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"strings"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/drydock/drydock/lifecycle/internal/node"
)

// IssueCredentials gives a worker a certificate in its own name, unless it has a
// valid one. Unlike "kubeadm join", this needs no token and no running API server.
func (t Trust) IssueCredentials(ctx context.Context, controlPlane, worker *node.Node) error {
	if current, err := worker.ReadFile(ctx, kubeletKubeconfig); err != nil || t.checkKubeconfig(current, relayedServer) == nil {
		return err
	}
	if _, err := t.SyncCA(ctx, worker); err != nil {
		return err
	}
	// The kubelet complains every second about a directory that is missing.
	if _, err := worker.Run(ctx, "mkdir", "-p", manifestDir); err != nil {
		return err
	}
	kubeconfig, err := controlPlane.Run(ctx, "kubeadm", "kubeconfig", "user", "--config="+node.KubeadmConfig,
		"--client-name=system:node:"+worker.Name, "--org=system:nodes")
	if err != nil {
		return err
	}
	return worker.WriteFile(ctx, kubeletKubeconfig, []byte(strings.Replace(kubeconfig, t.server, relayedServer, 1)))
}

// CredentialsExpire reports whether IssueCredentials would replace a worker's certificate for its age or for damage.
func CredentialsExpire(ctx context.Context, worker *node.Node) (bool, error) {
	current, currentErr := worker.ReadFile(ctx, kubeletKubeconfig)
	ca, caErr := worker.ReadFile(ctx, caPath)
	return Trust{pem: ca}.checkKubeconfig(current, relayedServer) != nil, cmp.Or(currentErr, caErr)
}

// SyncCA gives a worker the CA certificate with which its kubelet verifies clients, and reports whether it differed.
func (t Trust) SyncCA(ctx context.Context, worker *node.Node) (changed bool, err error) {
	return worker.SyncFile(ctx, caPath, t.pem)
}

// EnsureKubeletKeys replaces damaged keys in the kubelet's own directory. The kubelet of Kubernetes 1.37
// writes them without a sync, and after a power cut would exit on them again and again.
func (t Trust) EnsureKubeletKeys(ctx context.Context, n *node.Node) error {
	const dir = "/var/lib/kubelet/pki/"
	const clientPath, certificatePath, keyPath = dir + "kubelet-client-current.pem", dir + "kubelet.crt", dir + "kubelet.key"
	client, clientErr := n.ReadFile(ctx, clientPath)
	certificate, certificateErr := n.ReadFile(ctx, certificatePath)
	key, keyErr := n.ReadFile(ctx, keyPath)
	if err := cmp.Or(clientErr, certificateErr, keyErr); err != nil {
		return err
	}
	if _, problem := checkPair(client, client, t.ca); problem != nil {
		if _, err := n.Run(ctx, "rm", "-f", clientPath); err != nil {
			return err
		}
	}
	if _, problem := checkPair(certificate, key, nil); problem == nil {
		return nil
	}
	certificate, key, err := selfSigned(n.Name)
	if err != nil {
		return err
	}
	if err := n.WriteFile(ctx, keyPath, key); err != nil {
		return err
	}
	return n.WriteFile(ctx, certificatePath, certificate)
}

// selfSigned makes the serving certificate that a kubelet would make for itself, but with an ECDSA key. The kubelet's RSA key takes up to a second.
func selfSigned(name string) (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM, errors.Join(signErr, keyErr)
}
