package kubeadm

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

func plan(t *testing.T, change spec.Change) Plan {
	t.Helper()
	s, err := spec.Default("any", "v1.37.2").Apply(change, spec.History{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPlan(s, "dev", node.Identity{Name: "dev", Address: netip.MustParsePrefix("192.0.2.1/24"), ControlPlane: true}, netip.MustParseAddr("192.0.2.254"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAChangeMovesOnlyItsOwnRevision(t *testing.T) {
	before := plan(t, spec.Change{})
	for _, c := range []struct {
		change spec.Change
		moved  [3]bool
	}{
		{spec.Change{CPUs: new(4), Nodes: new(3)}, [3]bool{}},
		{spec.Change{SetOptions: []string{"apiserver.v=2"}}, [3]bool{true, false, false}},
		{spec.Change{Ports: []string{"8080:80"}, Mirrors: []string{"https://mirror.test"}}, [3]bool{}},
		{spec.Change{HA: new(true)}, [3]bool{true, true, false}},
		{spec.Change{Offline: new(true)}, [3]bool{false, true, false}},
		{spec.Change{SetOptions: []string{"kube-proxy.mode=iptables"}}, [3]bool{false, false, true}},
	} {
		after := plan(t, c.change)
		moved := [3]bool{
			after.ConfigRevision != before.ConfigRevision, after.CoreDNSRevision != before.CoreDNSRevision,
			after.KubeProxyRevision != before.KubeProxyRevision,
		}
		if moved != c.moved {
			t.Errorf("%+v moved the revisions of config, CoreDNS and kube-proxy: %v", c.change, moved)
		}
	}
}

func TestUsersOptionsReplaceDefaultsAndStayText(t *testing.T) {
	const value = "a\n---\nkind: X"
	files, err := plan(t, spec.Change{SetOptions: []string{"scheduler.x=" + value, "scheduler.leader-elect=true"}}).files(node.Identity{})
	if err != nil {
		t.Fatal(err)
	}
	documents := strings.Split(string(files[node.KubeadmConfig]), "\n---\n")
	var config clusterConfiguration
	if err := yaml.UnmarshalStrict([]byte(documents[1]), &config); err != nil || len(documents) != 4 {
		t.Fatalf("%d documents: %v", len(documents), err)
	}
	if want := []arg{{"x", value}, {"leader-elect", "true"}}; !slices.Equal(config.Scheduler.ExtraArgs, want) {
		t.Errorf("got %q, want %q", config.Scheduler.ExtraArgs, want)
	}
}

func TestStaticPodKeepsDollarsAndFollowsItsPort(t *testing.T) {
	p := StaticPod{Component: spec.Scheduler}
	err := p.adapt([]byte(`spec: {containers: [{command: ["--x=$(A)$$"], ports: [{containerPort: 10259}],
  startupProbe: {httpGet: {scheme: HTTPS, path: /livez, port: probe-port}}}]}`),
		spec.Spec{Options: spec.Options{{Component: spec.Scheduler, Key: "secure-port", Value: "1234"}}}, "", "", node.Identity{Address: netip.MustParsePrefix("192.0.2.1/24"), Slowdown: 1})
	var pod corev1.Pod
	if err != nil || yaml.Unmarshal(p.manifest, &pod) != nil {
		t.Fatal(err)
	}
	if got := pod.Spec.Containers[0].Command[0]; got != "--x=$$(A)$$$$" {
		t.Errorf("the command is %s", got)
	}
	if p.Health != "https://192.0.2.1:1234/livez" || pod.Annotations[RevisionKey] != p.Revision || p.Revision == "" {
		t.Errorf("health %s, revision %q, annotations %v", p.Health, p.Revision, pod.Annotations)
	}
}

func TestOnlyAnEditedCorefileIsTheUsers(t *testing.T) {
	for _, host := range []netip.Addr{{}, netip.MustParseAddr("192.0.2.7")} {
		own := corefile("cluster.local", false, host)
		if !IsOwnCorefile(own, "cluster.local") || IsOwnCorefile(strings.Replace(own, "errors", "log", 1), "cluster.local") {
			t.Errorf("misjudged with the host %v", host)
		}
	}
}

func TestAJoiningEtcdNeverFoundsACluster(t *testing.T) {
	got := etcdCommand([]string{"etcd", "--initial-cluster=b=B", "--experimental-initial-corrupt-check=true"}, "a=A,b=B")
	if want := []string{"etcd", "--initial-cluster=a=A,b=B", "--initial-cluster-state=existing"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
