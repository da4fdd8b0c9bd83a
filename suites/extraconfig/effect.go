package extraconfig

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/suites/internal/framework"
)

const (
	nodePortsKey        = "apiserver.service-node-port-range"
	managerAddressKey   = "controller-manager.bind-address"
	schedulerAddressKey = "scheduler.bind-address"
	etcdQuotaKey        = "etcd.quota-backend-bytes"
	maxPodsKey          = "kubelet.max-pods"
	syncPeriodKey       = "kube-proxy.configSyncPeriod"
)

// choice holds one setting for each component. Each setting can be observed in the component's behaviour.
type choice struct {
	// LowestNodePort is one of probedPorts.
	LowestNodePort                   int32
	ManagerAddress, SchedulerAddress string
	EtcdQuota                        int64
	MaxPods                          int
	SyncPeriod                       string
}

func probedPorts() []int32 { return []int32{7000, 9000, 30000} }

func firstChoice() choice  { return choice{9000, "0.0.0.0", "0.0.0.0", 3 << 30, 77, "11m0s"} }
func secondChoice() choice { return choice{7000, "127.0.0.2", "127.0.0.3", 1 << 30, 88, "12m0s"} }

func (c choice) options() []string {
	return []string{
		fmt.Sprintf("%s=%d-32767", nodePortsKey, c.LowestNodePort),
		managerAddressKey + "=" + c.ManagerAddress,
		schedulerAddressKey + "=" + c.SchedulerAddress,
		fmt.Sprintf("%s=%d", etcdQuotaKey, c.EtcdQuota),
		fmt.Sprintf("%s=%d", maxPodsKey, c.MaxPods),
		syncPeriodKey + "=" + c.SyncPeriod,
	}
}

// inEffect returns the settings by node. Only the kubelet's and kube-proxy's can differ.
func inEffect(ctx context.Context, f *framework.Framework, nodes int) map[string]choice {
	By("asking each running component for its setting")
	controlPlane := f.NodeNames(ctx)[0]
	got := choice{
		LowestNodePort:   lowestNodePort(ctx, f),
		ManagerAddress:   listenAddress(ctx, f, controlPlane, 10257),
		SchedulerAddress: listenAddress(ctx, f, controlPlane, 10259),
		EtcdQuota:        etcdQuota(ctx, f, controlPlane),
	}
	byNode := map[string]choice{}
	for _, node := range f.ReadyNodes(ctx, nodes) {
		got.MaxPods, got.SyncPeriod = maxPods(ctx, f, node.Name), proxyConfig(ctx, f, node.Name).ConfigSyncPeriod
		byNode[node.Name] = got
	}
	return byNode
}

// defaults returns the tool's own settings, on a cluster that was given no option.
func defaults(ctx context.Context, f *framework.Framework, nodes int) choice {
	return inEffect(ctx, f, nodes)[f.NodeNames(ctx)[0]]
}

// expectInEffect does not wait: the tool has returned, so the options must hold now.
func expectInEffect(ctx context.Context, f *framework.Framework, nodes int, want choice, after string) {
	GinkgoHelper()
	for node, got := range inEffect(ctx, f, nodes) {
		framework.Same(fmt.Sprintf("the options in effect on %s after %s", node, after), want, got)
	}
}

// lowestNodePort offers the API Services with ever higher ports until it admits one.
func lowestNodePort(ctx context.Context, f *framework.Framework) int32 {
	services := f.API.CoreV1().Services(f.Namespace(ctx))
	for _, port := range probedPorts() {
		service, err := services.Create(ctx, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "port-"},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Port: 80, NodePort: port}}},
		}, metav1.CreateOptions{})
		if err == nil {
			framework.Must(services.Delete(ctx, service.Name, metav1.DeleteOptions{}))
			return port
		}
		Expect(err).To(MatchError(ContainSubstring("not in the valid range")))
	}
	return 0
}

func listenAddress(ctx context.Context, f *framework.Framework, node string, port int) string {
	var hosts []string
	for line := range strings.Lines(f.Exec(ctx, node, fmt.Sprintf("ss -Hltn 'sport = :%d'", port))) {
		host, _, err := net.SplitHostPort(strings.Fields(line)[3])
		framework.Must(err)
		if slices.Contains([]string{"*", "::"}, host) {
			host = "0.0.0.0" // Given 0.0.0.0, Go listens on both IPv4 and IPv6.
		}
		hosts = append(hosts, host)
	}
	return strings.Join(hosts, " and ")
}

func etcdQuota(ctx context.Context, f *framework.Framework, node string) int64 {
	metric := f.Exec(ctx, node, "curl -fsS http://127.0.0.1:2381/metrics | grep '^etcd_server_quota_backend_bytes '")
	quota, err := strconv.ParseFloat(regexp.MustCompile(`\S+$`).FindString(metric), 64)
	framework.Must(err)
	return int64(quota)
}

func maxPods(ctx context.Context, f *framework.Framework, node string) int {
	raw, err := f.API.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", node, "proxy/configz").DoRaw(ctx)
	framework.Must(err)
	var configz struct{ KubeletConfig struct{ MaxPods int } }
	framework.Must(json.Unmarshal(raw, &configz))
	return configz.KubeletConfig.MaxPods
}

type proxySettings struct {
	ConfigSyncPeriod string
	DetectLocal      struct{ BridgeInterface string }
}

func proxyConfig(ctx context.Context, f *framework.Framework, node string) proxySettings {
	var configz struct {
		Settings proxySettings `json:"kubeproxy.config.k8s.io"`
	}
	// This waits for kube-proxy. Whether it is up as soon as start returns is checked by stopstart/usable.
	f.Exec(ctx, node, "curl --version")
	Eventually(ctx, func() error {
		_, err := f.Tool.Exec(ctx, node, "curl -fsS -o /dev/null http://127.0.0.1:10249/configz")
		return err
	}).WithTimeout(f.Timeouts.Workload).Should(Succeed(), "kube-proxy does not run on %s", node)
	framework.Must(json.Unmarshal([]byte(f.Exec(ctx, node, "curl -fsS http://127.0.0.1:10249/configz")), &configz))
	return configz.Settings
}
