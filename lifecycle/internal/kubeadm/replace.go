package kubeadm

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// ReplaceStaticPods ends the pods whose manifests have changed and installs the
// new ones. If there were any, it leaves the kubelet stopped.
//
// A running kubelet would do the swap itself, but it retries the new pod only
// after 10 s, and after two minutes if it has just started.
func ReplaceStaticPods(ctx context.Context, n *node.Node, pods []StaticPod) (replaced bool, err error) {
	var stale []spec.Component
	for _, pod := range pods {
		current, err := n.ReadFile(ctx, pod.path())
		if err != nil {
			return false, err
		}
		if len(current) > 0 && !bytes.Equal(current, pod.manifest) {
			stale = append(stale, pod.Component)
		}
	}
	if stale == nil {
		return false, nil
	}
	if slices.Contains(stale, spec.Etcd) {
		// Without etcd it would hang on the call that the kubelet makes before starting etcd.
		stale = append(stale, spec.APIServer)
	}
	if _, err := n.Run(ctx, "sh", "-c", `systemctl stop kubelet && systemctl start "$0"`, n.RuntimeUnit); err != nil {
		return false, err
	}
	for _, pod := range slices.Backward(pods) {
		if !slices.Contains(stale, pod.Component) {
			continue
		}
		// Only etcd has state to put away. The API server would wait for its watchers.
		var grace time.Duration
		if pod.Component == spec.Etcd {
			grace = 10 * time.Second
		}
		if err := n.StopPods(ctx, map[string]string{"tier": "control-plane", "component": pod.name}, grace); err != nil {
			return false, err
		}
		if _, err := pod.Install(ctx, n); err != nil {
			return false, err
		}
	}
	return true, nil
}
