package lifecycle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/dynamic"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/lifecycle/internal/addons"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
	"github.com/drydock/drydock/lifecycle/internal/manifest"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/pullproxy"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Preview is what a start would do.
type Preview struct {
	Name string `json:"name"`
	// Creates is true if there is no such cluster yet. Its changes are then those from the defaults.
	Creates bool     `json:"creates"`
	Driver  string   `json:"driver"`
	Changes []string `json:"changes"`
	// Starts names the nodes that do not run, and Restarts the nodes or components that do and would restart.
	Starts   []string `json:"starts"`
	Restarts []string `json:"restarts"`
	// Keeps says what the cluster has beyond the file.
	Keeps []string `json:"keeps"`
}

// Preview checks a change as Start does before it boots anything, and changes nothing.
func (m *Manager) Preview(ctx context.Context, name string, change spec.Change) (Preview, error) {
	c, before, err := m.plan(ctx, name, change, "")
	if err != nil {
		return Preview{}, err
	}
	from, to := spec.Default("", nodeimage.KubernetesVersion), c.state.Spec
	p := Preview{Name: name, Creates: before == nil, Driver: to.Driver, Changes: []string{}, Starts: []string{}, Restarts: []string{}}
	p.Keeps = append([]string{}, to.Keeps(change)...)
	var running []int
	if before != nil {
		from = before.state.Spec
		// A restore stops every node.
		if snapshot := before.state.Restoring; snapshot != "" {
			p.Changes = append(p.Changes, fmt.Sprintf("finish the restore of %q", snapshot))
		} else if running, err = before.running(ctx); err != nil {
			return p, err
		}
	}
	p.Changes = append(p.Changes, from.Diff(to)...)
	var staying []int
	for _, number := range to.Nodes {
		switch name := c.machine(number).Name; {
		case !slices.Contains(running, number):
			p.Starts = append(p.Starts, name)
		case c.driverReboots(from) || c.snapshotsFirst(before) || c.stored.Stopping(name):
			p.Restarts = append(p.Restarts, "node "+name)
		default:
			staying = append(staying, number)
		}
	}
	if staying == nil || from.NoKubernetes {
		return p, nil
	}
	observed, err := c.observeRestarts(ctx, staying, from.Release() != to.Release())
	if err != nil {
		m.Progress.Note("warning: more may restart, since the cluster does not answer: %v", err)
	}
	p.Restarts = append(p.Restarts, slices.Compact(slices.Sorted(slices.Values(append(observed, from.Restarts(to)...))))...)
	return p, ctx.Err()
}

// driverReboots reports whether the driver can get from that spec to the present one only by restarting the nodes.
func (c *cluster) driverReboots(from spec.Spec) bool {
	to := c.state.Spec
	return (c.traits.Reboots && (from.Offline != to.Offline || !slices.Equal(from.Mounts, to.Mounts))) ||
		(c.traits.RebootsToResize && (from.CPUs != to.CPUs || from.MemoryMiB != to.MemoryMiB || from.DiskMiB != to.DiskMiB))
}

// observeRestarts returns what a start would restart for reasons that the two specs do not show, such as
// a new proxy or an expiring certificate. It asks the same questions as the steps, and acts on none.
func (c *cluster) observeRestarts(ctx context.Context, numbers []int, upgrading bool) (names []string, err error) {
	r := &run{cluster: c}
	r.nodes, err = c.connectAll(ctx, numbers)
	defer closeAll(r.nodes)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.nodes, func(n *node.Node) bool { return n.Paused }) {
		return nil, errors.New("it is paused")
	}
	some := r.nodes[0]
	if r.plan, err = kubeadm.NewPlan(c.state.Spec, c.stored.Name, some.Identity, hostAddress(ctx, some.Address.Addr(), c.traits.Hides)); err != nil {
		return nil, err
	}
	for _, n := range r.nodes {
		more, err := r.restartsOn(ctx, n, upgrading)
		if names = append(names, more...); err != nil {
			return names, err
		}
	}
	more, err := r.restartsInAPI(ctx, c.controlPlanesAmong(numbers))
	return append(names, more...), err
}

func (r *run) restartsOn(ctx context.Context, n *node.Node, upgrading bool) (names []string, err error) {
	proxy, proxyErr := r.proxy()
	script, scriptErr := n.ReadFile(ctx, pullproxy.Path)
	reserved, reserveErr := r.reserve(ctx, n)
	kubelet, kubeletErr := kubeadm.KubeletIsStale(ctx, r.state.Spec, n, reserved.wanted)
	if err := cmp.Or(proxyErr, scriptErr, reserveErr, kubeletErr); err != nil {
		return nil, err
	}
	if !bytes.Equal(script, proxyScript(proxy, r.state.Spec.Options, n)) {
		names = append(names, "containerd")
	}
	var renews bool
	switch {
	case !n.ControlPlane:
		renews, err = kubeadm.CredentialsExpire(ctx, n)
	case upgrading:
		// Only the new kubeadm could say whether it renders etcd as the old one does.
		names = append(names, string(spec.Etcd))
	default:
		p := &plane{Node: n}
		if p.pods, renews, err = kubeadm.PreviewStaticPods(ctx, r.plan, n); err != nil {
			return names, err
		}
		var plan restart
		plan, err = planRestart(ctx, p)
		for _, pod := range plan.pods {
			names = append(names, string(pod.Component))
		}
		kubelet = kubelet || (plan.pods != nil && !plan.settled)
	}
	if kubelet || renews {
		names = append(names, string(spec.Kubelet))
	}
	return names, err
}

func (r *run) restartsInAPI(ctx context.Context, planes []int) (names []string, err error) {
	config, api, err := r.reachAPI(ctx, planes)
	if err != nil {
		return nil, err
	}
	r.api = api
	if r.objects, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	for _, p := range r.apiPhases() {
		if p.live == nil || p.skipped {
			continue
		}
		template, liveErr := p.live(ctx)
		missing, missingErr := manifest.Missing(ctx, r.objects, p.objects)
		if err := cmp.Or(apiclient.IgnoreNotFound(liveErr), missingErr); err != nil {
			return names, err
		}
		if liveErr == nil && (missing != nil || template.Annotations[kubeadm.RevisionKey] != p.revision) {
			names = append(names, p.key)
		}
	}
	for _, addon := range r.state.Spec.Addons {
		if restarts, err := addons.Named(addon.Name).WouldRestart(ctx, r.objects, cmp.Or(addon.Image, nodeimage.AddonRef(addon.Name))); err != nil {
			return names, err
		} else if restarts {
			names = append(names, addon.Name)
		}
	}
	return names, nil
}
