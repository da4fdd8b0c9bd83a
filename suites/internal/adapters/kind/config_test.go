package kind

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/conformance/tool"
)

func TestOptionsBecomePatches(t *testing.T) {
	content, err := config(tool.StartOptions{Nodes: 2, ExtraConfig: []string{"etcd.a=b=\"c\"\n", "kubelet.max-pods=7", "kube-proxy.x.y=z"}})
	var got cluster
	if err != nil || json.Unmarshal(content, &got) != nil {
		t.Fatal(err, string(content))
	}
	if diff := cmp.Diff(cluster{"Cluster", "kind.x-k8s.io/v1alpha4", []node{{"control-plane"}, {"worker"}}, []string{
		`{"etcd":{"local":{"extraArgs":{"a":"b=\"c\"\n"}}},"kind":"ClusterConfiguration"}`,
		`{"kind":"InitConfiguration","nodeRegistration":{"kubeletExtraArgs":{"max-pods":"7"}}}`,
		`{"kind":"JoinConfiguration","nodeRegistration":{"kubeletExtraArgs":{"max-pods":"7"}}}`,
		`{"kind":"KubeProxyConfiguration","x":{"y":"z"}}`,
	}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnOptionIsNeverDroppedSilently(t *testing.T) {
	for _, options := range [][]string{{"etcd.a=1", "etcd.a=2"}, {"kubeadm.skip-phases=x"}} {
		if _, err := config(tool.StartOptions{ExtraConfig: options}); err == nil {
			t.Errorf("%q is accepted", options)
		}
	}
}
