package spec

import (
	"cmp"
	"slices"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/proxyconfig"
)

// reserved says why an option belongs to drydock, or returns "".
func reserved(name string) string {
	switch name {
	case "kubelet.hostname-override", "kubelet.node-ip", "kube-proxy.hostnameOverride", "apiserver.advertise-address", "etcd.name",
		"etcd.initial-cluster", "etcd.initial-cluster-state":
		return "It would change who a node is."
	case "etcd.data-dir", "kubelet.root-dir":
		return "It would leave the cluster's data behind."
	case "apiserver.secure-port", "kubelet.config", "kubelet.kubeconfig", "kubelet.healthz-port":
		return "drydock depends on its value."
	case "apiserver.service-cluster-ip-range", "controller-manager.service-cluster-ip-range":
		return "Use " + serviceRangeKey + ", which sets it for every component."
	case "controller-manager.cluster-cidr":
		return "Use " + podRangeKey + ", which sets it for every component."
	}
	return ""
}

func (o Options) check() error {
	if len(o) > MaxOptions {
		return fault.New(fault.BadInput, "a cluster takes at most %d options, not %d", MaxOptions, len(o))
	}
	for _, option := range o {
		if why := reserved(option.Name()); why != "" {
			return fault.New(fault.BadInput, "%s cannot be set", option.Name()).Advise("%s", why)
		}
		if option.Component == KubeProxy {
			if err := proxyconfig.Set(proxyconfig.New(o.PodRange()), option.Key, option.Value); err != nil {
				return err
			}
		}
	}
	return o.checkKubeadm()
}

const anew = "Delete the cluster to change it, or start another with -p."

// checkTransition refuses, by name, what an existing cluster could not apply.
func checkTransition(from, to Spec, h History) error {
	refuse := func(name, advice string) error {
		return fault.New(fault.Unchangeable, "%s cannot change on an existing cluster", name).Advise("%s", advice)
	}
	differs := func(name string) bool { return !slices.Equal(from.Options.Values(name), to.Options.Values(name)) }
	switch {
	case to.Driver != from.Driver:
		return refuse("--driver", "It is "+from.Driver+". "+anew)
	case from.NoKubernetes:
		return nil // Nothing below has been applied yet.
	case to.NoKubernetes:
		return refuse("--no-kubernetes", "The cluster has Kubernetes. "+anew)
	case from.CNI == CNIAuto && to.CNI == CNINone:
		return refuse("--cni", "Pods are already on drydock's network. "+anew)
	case to.Options.PodRange() != from.Options.PodRange():
		return refuse(podRangeKey, "It is "+from.Options.PodRange().String()+". "+anew)
	case to.Options.ServiceRange() != from.Options.ServiceRange():
		return refuse(serviceRangeKey, "It is "+from.Options.ServiceRange().String()+". "+anew)
	case to.Options.DNSDomain() != from.Options.DNSDomain():
		return refuse(dnsDomainKey, "It is "+from.Options.DNSDomain()+". "+anew)
	}
	for name, advice := range fixedOnceRegistered() {
		if h.Registered && differs(name) {
			return refuse(name, advice)
		}
	}
	return checkUpgrade(from, to, Spec{KubernetesVersion: cmp.Or(h.ProvenVersion, from.KubernetesVersion)})
}

// fixedOnceRegistered says, for each option that cannot change once the API has been up, why not.
func fixedOnceRegistered() map[string]string {
	const first, data = "A kubelet reads it only when it first registers. ", "It would leave the cluster's data behind. "
	return map[string]string{
		"kubelet.node-labels": first + "Use 'kubectl label nodes'.", "kubelet.register-with-taints": first + "Use 'kubectl taint nodes'.",
		"kubelet.provider-id": first + anew, "apiserver.etcd-prefix": data + anew, "etcd.wal-dir": data + anew,
	}
}

// Fixed returns kubeadm's options, and those that can no longer be taken away.
func (o Options) Fixed(registered bool) Options {
	return slices.DeleteFunc(slices.Clone(o), func(option Option) bool {
		return option.Component != Kubeadm && (!registered || fixedOnceRegistered()[option.Name()] == "")
	})
}
