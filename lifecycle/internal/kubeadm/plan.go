package kubeadm

import (
	"bytes"
	"cmp"
	"errors"
	"net/netip"

	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

const (
	configPath = "/etc/drydock/kubeadm.yaml"
	patchDir   = "/etc/drydock/patches"
)

// Plan is a spec rendered for kubeadm.
type Plan struct {
	// Files are the control plane's, by path.
	Files map[string][]byte
	// Corefile is CoreDNS's configuration.
	Corefile string
	// Each revision changes when its part of the cluster must.
	ConfigRevision, CoreDNSRevision, KubeProxyRevision string
	// KubeProxyHealth is where, within a node, kube-proxy says that it works.
	KubeProxyHealth string
}

// NewPlan renders the spec of the cluster whose control plane is given.
func NewPlan(s spec.Spec, controlPlane node.Identity) (Plan, error) {
	proxy, err := proxyConfig(s)
	if err != nil {
		return Plan{}, err
	}
	initYAML, initErr := renderInit(s, controlPlane)
	clusterYAML, clusterErr := renderCluster(s, controlPlane.Name)
	kubeletYAML, kubeletErr := renderKubeletConfig(s, controlPlane)
	proxyYAML, proxyErr := yaml.Marshal(proxy)

	plan := Plan{
		Corefile:          Corefile(s.Options.DNSDomain(), s.Offline),
		ConfigRevision:    Revision(clusterYAML, kubeletYAML),
		KubeProxyRevision: Revision(proxyYAML, []byte(controlPlane.IP())),
		KubeProxyHealth:   proxyHealthURL(proxy.HealthzBindAddress),
	}
	plan.CoreDNSRevision = Revision([]byte(plan.Corefile), []byte(controlPlane.IP()))
	dnsPatch, dnsErr := yaml.Marshal(corednsPatch(plan.CoreDNSRevision, controlPlane.IP()))
	proxyPatch, patchErr := yaml.Marshal(kubeProxyPatch(plan.KubeProxyRevision))
	plan.Files = map[string][]byte{
		configPath:                            bytes.Join([][]byte{initYAML, clusterYAML, kubeletYAML, proxyYAML}, []byte("---\n")),
		patchDir + "/corednsdeployment.yaml":  dnsPatch,
		patchDir + "/kubeproxydaemonset.yaml": proxyPatch,
	}
	return plan, errors.Join(initErr, clusterErr, kubeletErr, proxyErr, dnsErr, patchErr)
}

func proxyHealthURL(bindAddress string) string {
	address := cmp.Or(bindAddress, "0.0.0.0:10256")
	if ip, err := netip.ParseAddr(address); err == nil {
		address = netip.AddrPortFrom(ip, 10256).String()
	}
	// Linux takes a connection to 0.0.0.0 for one to the loopback.
	return "http://" + address + "/livez"
}
