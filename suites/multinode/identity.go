package multinode

import (
	"cmp"
	"context"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	e2enode "k8s.io/kubernetes/test/e2e/framework/node"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/observe"
)

// nodeIdentity is what must not change. The role is among the labels.
type nodeIdentity struct {
	UID                                    types.UID
	Address, PodRange, MachineID, HostName string
	Labels                                 map[string]string
	Taints                                 []corev1.Taint
}

// markNodes gives each node a label and a taint of the user's, which a restart must keep too.
func markNodes(ctx context.Context, f *framework.Framework) {
	for _, name := range f.NodeNames(ctx) {
		e2enode.AddOrUpdateLabelOnNode(f.API, name, "example.com/marked", name)
		e2enode.AddOrUpdateTaintOnNode(ctx, f.API, name, corev1.Taint{Key: "example.com/marked", Value: name, Effect: corev1.TaintEffectPreferNoSchedule})
	}
}

// identities checks that there are count nodes, each consistent with its Node
// object and distinct from the others, and returns them.
func identities(ctx context.Context, f *framework.Framework, count int) map[string]nodeIdentity {
	By("reading each node's identity")
	found := map[string]nodeIdentity{}
	owners := map[string]string{}
	for _, node := range f.ReadyNodes(ctx, count) {
		hostName := expectItself(ctx, f, node)
		id := nodeIdentity{
			UID: node.UID, Address: framework.Address(node), PodRange: node.Spec.PodCIDR,
			MachineID: node.Status.NodeInfo.MachineID, HostName: hostName, Labels: node.Labels,
			// The controller manager removes these a moment after a node has become Ready.
			Taints: slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
				return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
			}),
		}
		Expect(id).To(And(HaveField("Address", Not(BeEmpty())), HaveField("HostName", Not(BeEmpty()))), "the identity of %s", node.Name)
		for what, value := range map[string]string{"address": id.Address, "pod range": id.PodRange, "machine ID": id.MachineID, "host name": id.HostName} {
			// A node need not have a machine ID, and some pod networks assign no range to a node.
			if other, taken := owners[value]; taken && value != "" {
				Fail(fmt.Sprintf("%s and %s share the %s %s", other, node.Name, what, value))
			}
			owners[value] = node.Name
		}
		found[node.Name] = id
	}
	framework.Same("the nodes that the tool lists, against the API's", slices.Sorted(maps.Keys(found)), slices.Sorted(slices.Values(f.NodeNames(ctx))))
	return found
}

// self is the identity that a machine and its kubelet report.
type self struct {
	KubeletName, KubeletAddress, MachineID, BootID string
	Certificates                                   []string
}

// expectItself compares the machine that the tool calls by the node's name with the Node, and returns its host name.
func expectItself(ctx context.Context, f *framework.Framework, node corev1.Node) string {
	said := strings.Fields(f.Exec(ctx, node.Name, "uname -n && cat /proc/sys/kernel/random/boot_id && { cat /etc/machine-id 2>/dev/null || true; }"))
	Expect(len(said)).To(BeElementOf(2, 3), "the host name, boot ID and machine ID of %s are %q", node.Name, said)
	hostName := said[0]
	want := self{KubeletName: node.Name, MachineID: node.Status.NodeInfo.MachineID, BootID: node.Status.NodeInfo.BootID}
	got := self{KubeletName: observe.KubeletName(ctx, f, node.Name), MachineID: strings.Join(said[2:], ""), BootID: said[1]}
	if f.Has(tool.Kubeadm) {
		kubelet := f.CommandLine(ctx, node.Name, "kubelet")
		want.KubeletAddress, got.KubeletAddress = framework.Address(node), cmp.Or(kubelet.Last("node-ip"), framework.Address(node))
		want.Certificates, got.Certificates = []string{"system:node:" + node.Name}, certificateNames(ctx, f, node.Name, kubelet.Last("kubeconfig"))
	}
	framework.Same("who "+node.Name+" is, by the API and by the machine itself", want, got)
	return hostName
}

//go:embed certificates.sh
var certificatesScript string

// certificateNames reads the kubelet's first client certificate and its renewed
// one. The keys beside them stay on the node.
func certificateNames(ctx context.Context, f *framework.Framework, node, kubeconfig string) []string {
	rest := []byte(f.Exec(ctx, node, shell.Join("sh", "-c", certificatesScript, "script", kubeconfig)))
	var names []string
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			return slices.Compact(names)
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		framework.Must(err)
		names = append(names, certificate.Subject.CommonName)
	}
}
