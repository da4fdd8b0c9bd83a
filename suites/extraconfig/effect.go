package extraconfig

import (
	"context"
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/observe"
)

const (
	nodePortsKey        = "apiserver.service-node-port-range"
	managerAddressKey   = "controller-manager.bind-address"
	schedulerAddressKey = "scheduler.bind-address"
	etcdQuotaKey        = "etcd.quota-backend-bytes"
	maxPodsKey          = "kubelet.max-pods"
	syncPeriodKey       = "kube-proxy.configSyncPeriod"
)

// choice holds one setting for each component, by its key. Each setting can be observed in the component's behaviour.
type choice map[string]string

func firstChoice(f *framework.Framework) choice {
	return choice{
		nodePortsKey: "9000-32767", managerAddressKey: "0.0.0.0", schedulerAddressKey: "0.0.0.0", etcdQuotaKey: fmt.Sprint(int64(3) << 30), maxPodsKey: "77", syncPeriodKey: "11m0s",
	}.fit(f)
}

func secondChoice(f *framework.Framework) choice {
	return choice{
		nodePortsKey: "7000-32767", managerAddressKey: "127.0.0.2", schedulerAddressKey: "127.0.0.3", etcdQuotaKey: fmt.Sprint(1 << 30), maxPodsKey: "88", syncPeriodKey: "12m0s",
	}.fit(f)
}

// fit drops etcd's setting for a cluster that may have another datastore.
func (c choice) fit(f *framework.Framework) choice {
	if !f.Has(tool.Kubeadm) {
		delete(c, etcdQuotaKey)
	}
	return c
}

func (c choice) keys() []string { return slices.Sorted(maps.Keys(c)) }

func (c choice) options() (options []string) {
	for _, key := range c.keys() {
		options = append(options, key+"="+c[key])
	}
	return options
}

// inEffect returns the settings by node. Only the kubelet's and kube-proxy's can differ.
func inEffect(ctx context.Context, f *framework.Framework, nodes int) map[string]choice {
	By("asking each running component for its setting")
	// What the API can tell is read first. The rest takes a pod, whose start would give a late component time.
	ports, controlPlane, byNode := observe.NodePorts(ctx, f), f.NodeNames(ctx)[0], map[string]choice{}
	for _, node := range f.ReadyNodes(ctx, nodes) {
		byNode[node.Name] = choice{nodePortsKey: ports, maxPodsKey: fmt.Sprint(observe.MaxPods(ctx, f, node.Name))}
	}
	shared := choice{managerAddressKey: observe.BindAddress(ctx, f, controlPlane, 10257), schedulerAddressKey: observe.BindAddress(ctx, f, controlPlane, 10259)}
	if f.Has(tool.Kubeadm) {
		shared[etcdQuotaKey] = fmt.Sprint(observe.EtcdQuota(ctx, f, controlPlane))
	}
	for node, got := range byNode {
		maps.Copy(got, shared)
		got[syncPeriodKey] = observe.ProxyConfig(ctx, f, node).ConfigSyncPeriod
	}
	return byNode
}

// defaults returns the tool's own settings, on a cluster that was given no option.
func defaults(ctx context.Context, f *framework.Framework, nodes int) choice {
	return inEffect(ctx, f, nodes)[f.NodeNames(ctx)[0]]
}

// expectInEffect does not wait for a value to change: the tool has returned, so the options must hold now.
func expectInEffect(ctx context.Context, f *framework.Framework, nodes int, want choice, after string) {
	GinkgoHelper()
	for node, got := range inEffect(ctx, f, nodes) {
		framework.Same(fmt.Sprintf("the options in effect on %s after %s", node, after), want, got)
	}
}
