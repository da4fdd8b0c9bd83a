package kubeadm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Plan is a spec rendered for kubeadm.
type Plan struct {
	// Corefile is CoreDNS's configuration.
	Corefile string
	// Each revision changes when its part of the cluster must.
	ConfigRevision, CoreDNSRevision, KubeProxyRevision string
	// KubeProxyPatch, in JSON, is for a kubeadm before 1.37, which does not apply it.
	KubeProxyPatch []byte
	// CoreDNSPatch, in JSON, turns kubeadm's Deployment, or an earlier one of drydock's, into the present one.
	CoreDNSPatch []byte
	// KubeProxyHealth is where, within a node, kube-proxy says that it works.
	KubeProxyHealth string

	spec spec.Spec
	// shared is the part of kubeadm's configuration that all control planes have.
	shared []byte
}

// NewPlan renders the spec of the named cluster, given any of its nodes. The host's address is for pods, and may be unset.
func NewPlan(s spec.Spec, name string, n node.Identity, host netip.Addr) (Plan, error) {
	proxy, err := proxyConfig(s)
	if err != nil {
		return Plan{}, err
	}
	clusterYAML, clusterErr := renderCluster(s, name)
	kubeletYAML, kubeletErr := renderKubeletConfig(s, n, reservation{})
	proxyYAML, proxyErr := yaml.Marshal(proxy)
	endpoint, planes := Endpoint(), len(s.ControlPlanes())
	plan := Plan{
		Corefile:          corefile(s.Options.DNSDomain(), s.Offline, host),
		ConfigRevision:    Revision(clusterYAML, kubeletYAML),
		KubeProxyRevision: Revision(proxyYAML, fmt.Appendln(nil, endpoint, s.Release())),
		KubeProxyHealth:   proxyHealthURL(proxy.HealthzBindAddress),
		spec:              s, shared: bytes.Join([][]byte{clusterYAML, kubeletYAML, proxyYAML}, []byte("---\n")),
	}
	plan.CoreDNSRevision = Revision([]byte(plan.Corefile), fmt.Appendln(nil, endpoint, planes, "prefers control planes"))
	var dnsErr, patchErr error
	plan.CoreDNSPatch, dnsErr = corednsPatch(plan.CoreDNSRevision, planes, endpoint)
	plan.KubeProxyPatch, patchErr = json.Marshal(kubeProxyPatch(plan.KubeProxyRevision, endpoint))
	return plan, errors.Join(clusterErr, kubeletErr, proxyErr, dnsErr, patchErr)
}

// files returns those of one control plane, by path.
func (p Plan) files(n node.Identity) (map[string][]byte, error) {
	own, err := renderInit(p.spec, n)
	return map[string][]byte{
		node.KubeadmConfig: slices.Concat(own, []byte("---\n"), p.shared),
		node.KubeadmPatches + "/corednsdeployment.yaml":  p.CoreDNSPatch,
		node.KubeadmPatches + "/kubeproxydaemonset.yaml": p.KubeProxyPatch,
	}, err
}

func proxyHealthURL(bindAddress string) string {
	address := cmp.Or(bindAddress, "0.0.0.0:10256")
	if ip, err := netip.ParseAddr(address); err == nil {
		address = netip.AddrPortFrom(ip, 10256).String()
	}
	// Linux takes a connection to 0.0.0.0 for one to the loopback.
	return "http://" + address + "/livez"
}
