package kubeadm

import (
	"context"
	"crypto/x509"
	_ "embed"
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

//go:embed issue.sh
var issueScript string

// PKI is the control plane's certificates, keys and kubeconfigs.
type PKI struct {
	Trust
	// Admin is the administrator's kubeconfig.
	Admin []byte
	// Revision changes with any file that a static pod reads.
	Revision string
	// Renewed is true if a file that existed had to be replaced.
	Renewed bool

	// invalid lists the files that are missing, damaged, expiring or for another address.
	invalid []string
	// roots holds the files that the cluster's trust rests on, by path.
	roots map[string][]byte
	// root says why one of those is invalid, if one is.
	root error
}

// inspectPKI checks each file itself, since kubeadm 1.37 keeps an expired one and stops at a damaged one.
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
	check := func(problem error, paths ...string) {
		if problem != nil {
			p.invalid = append(p.invalid, paths...)
		}
	}
	checkRoot := func(problem error, first, second string) {
		p.roots[first], p.roots[second] = files[first], files[second]
		if check(problem, first, second); problem != nil {
			p.root = fmt.Errorf("cannot use %s and %s on %s: %w", first, second, n.Name, problem)
		}
	}

	for _, family := range []struct {
		ca               string
		servers, clients []string
	}{
		{"ca", []string{"apiserver"}, []string{"apiserver-kubelet-client"}},
		{"front-proxy-ca", nil, []string{"front-proxy-client"}},
		{"etcd/ca", []string{"etcd/server", "etcd/peer"}, []string{"etcd/healthcheck-client", "apiserver-etcd-client"}},
	} {
		pair := func(name string, issuer *x509.Certificate) (*x509.Certificate, error) {
			return checkPair(read(pkiDir+name+".crt"), read(pkiDir+name+".key"), issuer)
		}
		ca, rootProblem := pair(family.ca, nil)
		checkRoot(rootProblem, pkiDir+family.ca+".crt", pkiDir+family.ca+".key")
		if family.ca == "ca" {
			p.Trust = Trust{server: "https://" + net.JoinHostPort(n.IP(), strconv.Itoa(APIPort)), ca: ca, pem: read(caPath)}
		}
		for i, name := range append(family.servers, family.clients...) {
			leaf, problem := pair(name, ca)
			if problem == nil && i < len(family.servers) {
				problem = leaf.VerifyHostname(n.IP())
			}
			if problem == nil && name == "apiserver" {
				problem = leaf.VerifyHostname(Endpoint().Addr().String())
			}
			check(problem, pkiDir+name+".crt", pkiDir+name+".key")
		}
	}
	checkRoot(checkSigningKey(read(pkiDir+"sa.key"), read(pkiDir+"sa.pub")), pkiDir+"sa.key", pkiDir+"sa.pub")
	kubeconfigs := func(server string, names ...string) {
		for _, name := range names {
			path := kubernetesDir + name + ".conf"
			check(p.checkKubeconfig(read(path), server), path)
		}
	}
	kubeconfigs(relayedServer, "controller-manager", "scheduler")
	p.Revision = Revision(parts...)
	kubeconfigs(ownServer, "kubelet")
	kubeconfigs(p.server, "super-admin", "admin")
	p.Admin = read(adminPath)
	return p, err
}

// ensurePKI has kubeadm issue whatever is invalid.
func ensurePKI(ctx context.Context, n *node.Node) (PKI, error) {
	found, err := inspectPKI(ctx, n)
	if err != nil || found.invalid == nil {
		return found, err
	}
	if found.root != nil {
		// Until etcd has run, nothing depends on the CAs, and an interrupted start may have left only some of them.
		if data, err := HasData(ctx, n); err != nil {
			return PKI{}, err
		} else if data {
			return PKI{}, fault.New(fault.StateUnreadable, "%w", found.root).
				Advise("Restore them through 'drydock ssh'. The cluster's data is untouched.")
		}
		found.invalid = []string{pkiDir, adminPath, kubeletKubeconfig,
			kubernetesDir + "super-admin.conf", kubernetesDir + "controller-manager.conf", kubernetesDir + "scheduler.conf"}
	}
	if _, err := n.Work(ctx, append([]string{"sh", "-c", issueScript, "issue.sh", node.KubeadmConfig, relayedServer, ownServer}, found.invalid...)...); err != nil {
		return PKI{}, err
	}
	issued, err := inspectPKI(ctx, n)
	if issued.Renewed = found.root == nil && len(found.Admin) > 0; err == nil && issued.invalid != nil {
		err = fault.New(fault.HostUnsuitable, "kubeadm has issued %s, which is not valid", issued.invalid[0]).Advise("Check the clock of %s.", n.Name)
	}
	return issued, err
}
