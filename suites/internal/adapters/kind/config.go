package kind

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/drydock/drydock/conformance/tool"
)

// tree is a JSON object, which kind reads as YAML. A node holds a value or more nodes.
type tree struct {
	value    string
	children map[string]*tree
}

func (t *tree) set(value string, path ...string) {
	for _, name := range path {
		if t.children == nil {
			t.children = map[string]*tree{}
		}
		if t.children[name] == nil {
			t.children[name] = &tree{}
		}
		t = t.children[name]
	}
	t.value = value
}

func (t *tree) MarshalJSON() ([]byte, error) {
	if t.children == nil {
		return json.Marshal(t.value)
	}
	return json.Marshal(t.children)
}

type node struct {
	Role string `json:"role"`
}

type cluster struct {
	Kind       string   `json:"kind"`
	APIVersion string   `json:"apiVersion"`
	Nodes      []node   `json:"nodes"`
	Patches    []string `json:"kubeadmConfigPatches,omitempty"`
}

// config turns options into patches of kubeadm's configuration. kind v0.33 writes v1beta3, where extraArgs is a map,
// and from Kubernetes 1.36 on v1beta4, to which it converts a patch that has no apiVersion. It merges flags by
// name in both, so a flag cannot be repeated.
func config(options tool.StartOptions) ([]byte, error) {
	c := cluster{Kind: "Cluster", APIVersion: "kind.x-k8s.io/v1alpha4"}
	c.Nodes = append([]node{{"control-plane"}}, slices.Repeat([]node{{"worker"}}, max(options.Nodes-1, 0))...)
	for i, option := range options.ExtraConfig {
		name, value, _ := strings.Cut(option, "=")
		component, key, _ := strings.Cut(name, ".")
		kinds, path := []string{"ClusterConfiguration"}, map[string][]string{
			"apiserver": {"apiServer", "extraArgs", key}, "controller-manager": {"controllerManager", "extraArgs", key},
			"scheduler": {"scheduler", "extraArgs", key}, "etcd": {"etcd", "local", "extraArgs", key},
			"kubelet": {"nodeRegistration", "kubeletExtraArgs", key}, "kube-proxy": strings.Split(key, "."),
		}[component]
		switch {
		case path == nil:
			return nil, fmt.Errorf("kind's file has no place for %s", name)
		case slices.ContainsFunc(options.ExtraConfig[:i], func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") }):
			return nil, fmt.Errorf("kind's file cannot repeat %s", name)
		case component == "kubelet":
			kinds = []string{"InitConfiguration", "JoinConfiguration"}
		case component == "kube-proxy":
			kinds = []string{"KubeProxyConfiguration"}
		}
		for _, kind := range kinds {
			var patch tree
			patch.set(kind, "kind")
			patch.set(value, path...)
			text, err := json.Marshal(&patch)
			if err != nil {
				return nil, err
			}
			c.Patches = append(c.Patches, string(text))
		}
	}
	return json.MarshalIndent(c, "", "  ")
}
