package kubeadm

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"strconv"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

const (
	kubernetesDir = "/etc/kubernetes/"
	pkiDir        = kubernetesDir + "pki/"
	adminPath     = kubernetesDir + "admin.conf"
)

// PKI is the control plane's certificates, keys and kubeconfigs.
type PKI struct {
	Trust
	// Admin is the administrator's kubeconfig.
	Admin []byte
	// Revision changes with any file that a static pod reads.
	Revision string
	// Renewed is true if a file that existed had to be replaced.
	Renewed bool

	// unfit lists the files that are missing, damaged, expiring or for another address.
	unfit []string
	// root is set if one of them is what the cluster's trust rests on.
	root error
}

// inspectPKI judges each file itself, since kubeadm keeps an expired one and stops at a damaged one.
func inspectPKI(ctx context.Context, n *node.Node) (p PKI, err error) {
	var parts [][]byte
	read := func(path string) (content []byte) {
		if err == nil {
			content, err = n.ReadFile(ctx, path)
		}
		parts = append(parts, content)
		return content
	}
	judge := func(flaw error, paths ...string) {
		if flaw != nil {
			p.unfit = append(p.unfit, paths...)
		}
	}
	judgeRoot := func(flaw error, first, second string) {
		if judge(flaw, first, second); flaw != nil {
			p.root = fmt.Errorf("cannot use %s and %s on %s: %w", first, second, n.Name, flaw)
		}
	}

	for _, family := range []struct {
		authority        string
		servers, clients []string
	}{
		{"ca", []string{"apiserver"}, []string{"apiserver-kubelet-client"}},
		{"front-proxy-ca", nil, []string{"front-proxy-client"}},
		{"etcd/ca", []string{"etcd/server", "etcd/peer"}, []string{"etcd/healthcheck-client", "apiserver-etcd-client"}},
	} {
		pair := func(name string, issuer *x509.Certificate) (*x509.Certificate, error) {
			return checkPair(read(pkiDir+name+".crt"), read(pkiDir+name+".key"), issuer)
		}
		authority, rootFlaw := pair(family.authority, nil)
		judgeRoot(rootFlaw, pkiDir+family.authority+".crt", pkiDir+family.authority+".key")
		if family.authority == "ca" {
			p.Trust = Trust{server: "https://" + net.JoinHostPort(n.IP(), strconv.Itoa(APIPort)), authority: authority, pem: read(caPath)}
		}
		for i, name := range append(family.servers, family.clients...) {
			leaf, flaw := pair(name, authority)
			if flaw == nil && i < len(family.servers) {
				flaw = leaf.VerifyHostname(n.IP())
			}
			judge(flaw, pkiDir+name+".crt", pkiDir+name+".key")
		}
	}
	judgeRoot(checkSigningKey(read(pkiDir+"sa.key"), read(pkiDir+"sa.pub")), pkiDir+"sa.key", pkiDir+"sa.pub")
	kubeconfigs := func(names ...string) {
		for _, name := range names {
			path := kubernetesDir + name + ".conf"
			judge(p.checkKubeconfig(read(path)), path)
		}
	}
	kubeconfigs("controller-manager", "scheduler")
	p.Revision = Revision(parts...)
	kubeconfigs("kubelet", "super-admin", "admin")
	p.Admin = read(adminPath)
	return p, err
}

// ensurePKI has kubeadm issue whatever is unfit.
func ensurePKI(ctx context.Context, n *node.Node) (PKI, error) {
	found, err := inspectPKI(ctx, n)
	if err != nil || found.unfit == nil {
		return found, err
	}
	if found.root != nil {
		// Until etcd has run, nothing depends on them, and a start that was cut short may have left half of them.
		if data, err := n.Run(ctx, "sh", "-c", "[ ! -e /var/lib/etcd/member ] || echo yes"); err != nil {
			return PKI{}, err
		} else if data != "" {
			return PKI{}, fault.New(fault.StateUnreadable, "%w", found.root).
				Advise("Restore them through 'drydock ssh'. The cluster's data is untouched.")
		}
		found.unfit = []string{pkiDir, adminPath, kubeletKubeconfig,
			kubernetesDir + "super-admin.conf", kubernetesDir + "controller-manager.conf", kubernetesDir + "scheduler.conf"}
	}
	// kubeadm syncs nothing, and a power cut would leave empty keys beside a full etcd.
	const issue = `rm -rf "$@"; kubeadm init phase certs all --config="$0"; kubeadm init phase kubeconfig all --config="$0"
find ` + kubernetesDir + ` -exec sync {} +`
	if _, err := n.Work(ctx, append([]string{"sh", "-ec", issue, configPath}, found.unfit...)...); err != nil {
		return PKI{}, err
	}
	issued, err := inspectPKI(ctx, n)
	if issued.Renewed = found.root == nil; err == nil && issued.unfit != nil {
		err = fault.New(fault.HostUnsuitable, "kubeadm has issued %s, which is not valid", issued.unfit[0]).Advise("Check the clock of %s.", n.Name)
	}
	return issued, err
}

// IssueCredentials gives a worker a certificate in its own name, unless it has a
// fit one. Unlike "kubeadm join", this needs no token and no running API server.
func (t Trust) IssueCredentials(ctx context.Context, controlPlane, worker *node.Node) error {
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
	return worker.WriteFile(ctx, kubeletKubeconfig, []byte(kubeconfig))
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
