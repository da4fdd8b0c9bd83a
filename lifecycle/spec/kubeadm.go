package spec

import (
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drydock/drydock/internal/fault"
)

const (
	skipPhasesKey      = "kubeadm.skip-phases"
	ignorePreflightKey = "kubeadm.ignore-preflight-errors"
	podRangeKey        = "kubeadm.pod-network-cidr"
	serviceRangeKey    = "kubeadm.service-cidr"
	dnsDomainKey       = "kubeadm.service-dns-domain"
)

// Phase is a phase of "kubeadm init" that may be skipped.
type Phase string

// These phases can be skipped. Skipping "addon" skips both of its subphases.
const (
	PhasePreflight Phase = "preflight"
	PhaseCoreDNS   Phase = "addon/coredns"
	PhaseKubeProxy Phase = "addon/kube-proxy"
)

// Skips reports whether kubeadm.skip-phases names the phase or its parent.
func (o Options) Skips(phase Phase) bool {
	parent, _, _ := strings.Cut(string(phase), "/")
	skipped := o.List(skipPhasesKey)
	return slices.Contains(skipped, string(phase)) || slices.Contains(skipped, parent)
}

// IgnoredPreflightErrors returns the checks that the user turned into warnings.
func (o Options) IgnoredPreflightErrors() []string { return o.List(ignorePreflightKey) }

// PodRange returns the pod CIDR.
func (o Options) PodRange() netip.Prefix {
	prefix, _ := netip.ParsePrefix(o.Last(podRangeKey, "10.244.0.0/16"))
	return prefix
}

// ServiceRange returns the Service CIDR.
func (o Options) ServiceRange() netip.Prefix {
	prefix, _ := netip.ParsePrefix(o.Last(serviceRangeKey, "10.96.0.0/12"))
	return prefix
}

// DNSDomain returns the suffix of Service names.
func (o Options) DNSDomain() string { return o.Last(dnsDomainKey, "cluster.local") }

func (o Options) checkKubeadm() error {
	keys := []string{skipPhasesKey, ignorePreflightKey, podRangeKey, serviceRangeKey, dnsDomainKey}
	for _, option := range o.For(Kubeadm) {
		if !slices.Contains(keys, option.Name()) {
			return fault.New(fault.BadInput, "%s is not a kubeadm option that drydock supports", option.Name()).
				Advise("Choose from: %s.", strings.Join(keys, ", "))
		}
	}
	phases := []string{string(PhasePreflight), "addon", string(PhaseCoreDNS), string(PhaseKubeProxy)}
	for _, phase := range o.List(skipPhasesKey) {
		if !slices.Contains(phases, phase) {
			return fault.New(fault.BadInput, "%s: the phase %q cannot be skipped", skipPhasesKey, phase).
				Advise("Choose from: %s.", strings.Join(phases, ", "))
		}
	}
	if problems := validation.IsDNS1123Subdomain(o.DNSDomain()); problems != nil {
		return fault.New(fault.BadInput, "%s=%q is not a domain name", dnsDomainKey, o.DNSDomain()).
			Advise("Use lower-case letters, digits, dashes and dots, such as cluster.local.")
	}
	// The bounds are kubeadm's: each node takes a /24 of the pod range, and cluster DNS takes the tenth Service address.
	if err := o.checkRange(podRangeKey, o.PodRange(), 8, 24); err != nil {
		return err
	}
	if err := o.checkRange(serviceRangeKey, o.ServiceRange(), 12, 28); err != nil {
		return err
	}
	if o.PodRange().Overlaps(o.ServiceRange()) {
		return fault.New(fault.BadInput, "the pod range %s overlaps the Service range %s", o.PodRange(), o.ServiceRange()).
			Advise("Change %s or %s.", podRangeKey, serviceRangeKey)
	}
	return nil
}

func (o Options) checkRange(key string, prefix netip.Prefix, widest, narrowest int) error {
	if prefix.Addr().Is4() && prefix == prefix.Masked() && prefix.Bits() >= widest && prefix.Bits() <= narrowest {
		return nil
	}
	return fault.New(fault.BadInput, "%s=%q is not a usable range", key, o.Last(key, "")).
		Advise("Give an IPv4 network from /%d to /%d, such as 10.32.0.0/16.", widest, narrowest)
}

// checkPodRangeFits refuses a cluster in which a node would get no pod addresses.
func (s Spec) checkPodRangeFits() error {
	if s.NoKubernetes || s.Options.Values("controller-manager.node-cidr-mask-size") != nil {
		return nil
	}
	if room := 1 << (24 - s.Options.PodRange().Bits()); len(s.Nodes) > room {
		return fault.New(fault.BadInput, "the pod range %s has room for %d nodes, not %d", s.Options.PodRange(), room, len(s.Nodes)).
			Advise("Each node takes a /24. Give a new cluster a wider %s.", podRangeKey)
	}
	return nil
}
