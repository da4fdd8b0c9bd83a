package kubeadm

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"
	"strconv"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

const (
	kubernetesDir = "/etc/kubernetes/"
	pkiDir        = kubernetesDir + "pki/"
	adminPath     = kubernetesDir + "admin.conf"
	relayedServer = "https://" + nodeimage.Endpoint
	ownServer     = "https://" + nodeimage.OwnEndpoint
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
	// roots holds the files that the cluster's trust rests on, by path.
	roots map[string][]byte
	// root is set if one of those is unfit.
	root error
}

// inspectPKI judges each file itself, since kubeadm keeps an expired one and stops at a damaged one.
func inspectPKI(ctx context.Context, n *node.Node) (p PKI, err error) {
	var parts [][]byte
	files := map[string][]byte{}
	p.roots = map[string][]byte{}
	read := func(path string) (content []byte) {
		if err == nil {
			content, err = n.ReadFile(ctx, path)
		}
		parts, files[path] = append(parts, content), content
		return content
	}
	judge := func(flaw error, paths ...string) {
		if flaw != nil {
			p.unfit = append(p.unfit, paths...)
		}
	}
	judgeRoot := func(flaw error, first, second string) {
		p.roots[first], p.roots[second] = files[first], files[second]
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
			if flaw == nil && name == "apiserver" {
				flaw = leaf.VerifyHostname(Endpoint().Addr().String())
			}
			judge(flaw, pkiDir+name+".crt", pkiDir+name+".key")
		}
	}
	judgeRoot(checkSigningKey(read(pkiDir+"sa.key"), read(pkiDir+"sa.pub")), pkiDir+"sa.key", pkiDir+"sa.pub")
	kubeconfigs := func(server string, names ...string) {
		for _, name := range names {
			path := kubernetesDir + name + ".conf"
			judge(p.checkKubeconfig(read(path), server), path)
		}
	}
	kubeconfigs(relayedServer, "controller-manager", "scheduler")
	p.Revision = Revision(parts...)
	kubeconfigs(ownServer, "kubelet")
	kubeconfigs(p.server, "super-admin", "admin")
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
		if data, err := HasData(ctx, n); err != nil {
			return PKI{}, err
		} else if data {
			return PKI{}, fault.New(fault.StateUnreadable, "%w", found.root).
				Advise("Restore them through 'drydock ssh'. The cluster's data is untouched.")
		}
		found.unfit = []string{pkiDir, adminPath, kubeletKubeconfig,
			kubernetesDir + "super-admin.conf", kubernetesDir + "controller-manager.conf", kubernetesDir + "scheduler.conf"}
	}
	// kubeadm syncs nothing, and a power cut would leave empty keys beside a full etcd.
	const issue = `rm -rf "$@"; kubeadm init phase certs all --config="$0"; kubeadm init phase kubeconfig all --config="$0"
cd ` + kubernetesDir + `; sed -i 's|server: .*|server: ` + relayedServer + `|' controller-manager.conf scheduler.conf
sed -i 's|server: .*|server: ` + ownServer + `|' kubelet.conf
find . -exec sync {} +`
	if _, err := n.Work(ctx, append([]string{"sh", "-ec", issue, configPath}, found.unfit...)...); err != nil {
		return PKI{}, err
	}
	issued, err := inspectPKI(ctx, n)
	if issued.Renewed = found.root == nil && len(found.Admin) > 0; err == nil && issued.unfit != nil {
		err = fault.New(fault.HostUnsuitable, "kubeadm has issued %s, which is not valid", issued.unfit[0]).Advise("Check the clock of %s.", n.Name)
	}
	return issued, err
}
