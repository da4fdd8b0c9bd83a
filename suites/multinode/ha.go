package multinode

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/witness"
)

func highAvailability(ctx context.Context, lab *harness.Lab) {
	lab.Start(ctx, tool.StartOptions{Nodes: 3, HA: true})
	var ledger witness.Ledger
	expectMembers(ctx, lab, 3)
	before := identities(ctx, lab, 3)
	for _, node := range lab.NodeNames(ctx) {
		By("stopping " + node)
		harness.Must(lab.Tool.StopNode(ctx, node))
		expectControl(ctx, lab, &ledger)
		harness.Must(lab.Tool.StartNode(ctx, node))
	}
	By("taking the data of one etcd")
	lab.Exec(ctx, lab.NodeNames(ctx)[2], shell.Join("rm", "-r", lab.Process(ctx, lab.NodeNames(ctx)[2], "etcd").Last("data-dir")+"/member"))
	lab.Restart(ctx)
	harness.Must(ledger.Kept(ctx, lab.API))
	harness.Same("the nodes' identities", before, identities(ctx, lab, 3))
	expectMembers(ctx, lab, 3)

	for left := 2; left > 0; left-- {
		By("deleting a control plane")
		harness.Must(lab.Tool.DeleteNode(ctx, lab.NodeNames(ctx)[1]))
		expectMembers(ctx, lab, left)
	}
	By("adding a worker, and then a control plane")
	harness.Must(lab.Tool.AddNode(ctx))
	harness.Must(lab.Tool.AddControlPlane(ctx))
	expectMembers(ctx, lab, 2)
	harness.Must(ledger.Kept(ctx, lab.API))
	lab.ExpectUsable(ctx, 3)
}

// expectControl proves, through the kubeconfig that the user already has, that the API takes
// writes, and that a controller manager and a scheduler act on them.
func expectControl(ctx context.Context, lab *harness.Lab, ledger *witness.Ledger) {
	GinkgoHelper()
	Eventually(ctx, func() error { return ledger.Write(ctx, lab.API) }).WithTimeout(lab.Timeouts.Propagation).Should(Succeed())
	labels, pods := map[string]string{"probe": strings.ToLower(rand.Text())}, lab.API.CoreV1().Pods(lab.Namespace(ctx))
	set, err := lab.API.CoreV1().ReplicationControllers(lab.Namespace(ctx)).Create(ctx, &corev1.ReplicationController{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"},
		Spec:       corev1.ReplicationControllerSpec{Template: &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: harness.PodSpec("serve", "probe")}},
	}, metav1.CreateOptions{})
	harness.Must(err)
	Eventually(ctx, func() (*corev1.PodList, error) {
		return pods.List(ctx, metav1.ListOptions{LabelSelector: "probe=" + labels["probe"]})
	}).
		WithTimeout(lab.Timeouts.Workload).Should(HaveField("Items", ContainElement(HaveField("Spec.NodeName", Not(BeEmpty())))), "a pod was made and scheduled")
	harness.Must(lab.API.CoreV1().ReplicationControllers(set.Namespace).Delete(ctx, set.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

// expectMembers asks etcd itself: its voters are exactly the control planes.
func expectMembers(ctx context.Context, lab *harness.Lab, count int) {
	GinkgoHelper()
	planes, err := lab.API.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "node-role.kubernetes.io/control-plane"})
	harness.Must(err)
	Expect(planes.Items).To(HaveLen(count), "the control planes")
	type member struct {
		Name      string
		IsLearner bool
	}
	var want []member
	for _, node := range planes.Items {
		want = append(want, member{Name: node.Name})
	}
	first := lab.NodeNames(ctx)[0]
	api := lab.Process(ctx, first, "kube-apiserver")
	var said struct{ Members []member }
	harness.Must(json.Unmarshal([]byte(lab.Exec(ctx, first, shell.Join("curl", "-sS", "--cacert", api.Last("etcd-cafile"), "--cert", api.Last("etcd-certfile"),
		"--key", api.Last("etcd-keyfile"), "--data", "{}", "https://127.0.0.1:2379/v3/cluster/member/list"))), &said))
	Expect(said.Members).To(ConsistOf(want), "the members of etcd")
}
