package kubeadm

import (
	"bytes"
	"context"
	_ "embed"
	"slices"
	"time"

	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/spec"
)

// StalePods returns the pods that must end before the given ones can run, the API's clients first.
func StalePods(ctx context.Context, n *node.Node, pods []StaticPod) ([]StaticPod, error) {
	var stale []StaticPod
	for _, pod := range pods {
		current, err := n.ReadFile(ctx, pod.path())
		if err != nil {
			return nil, err
		}
		// The kubelet calls the API before it starts etcd, and an API server without its etcd would let that call hang.
		losesEtcd := pod.Component == spec.APIServer && stale != nil
		// A killed command may have removed a manifest and not stopped its pod. If containerd is not up yet, none runs.
		older, _ := n.Containers(ctx, func(labels, annotations map[string]string) bool {
			return labels["tier"] == "control-plane" && labels["component"] == pod.Name && annotations[RevisionKey] != pod.Revision
		})
		if older != nil || (len(current) > 0 && (losesEtcd || !bytes.Equal(current, pod.manifest))) {
			stale = append(stale, pod)
		}
	}
	slices.Reverse(stale)
	return stale, nil
}

// StopPods removes the pods' manifests and stops their containers, and returns their UIDs.
func StopPods(ctx context.Context, n *node.Node, pods []StaticPod) (uids []string, err error) {
	for _, pod := range pods {
		if err := pod.Remove(ctx, n); err != nil {
			return nil, err
		}
		// Only etcd has state to save. The API server would use up any grace period waiting for its watchers.
		var grace time.Duration
		if pod.Component == spec.Etcd {
			grace = 10 * time.Second
		}
		ended, err := n.StopPods(ctx, map[string]string{"tier": "control-plane", "component": pod.Name}, grace)
		if err != nil {
			return nil, err
		}
		uids = append(uids, ended...)
	}
	return uids, nil
}

//go:embed forgot.sh
var forgotScript string

// KubeletForgot returns nil once the kubelet is done with the static pods, which were stopped at that time.
func KubeletForgot(ctx context.Context, n *node.Node, uids []string, stopped time.Time) error {
	// In Kubernetes 1.37, a worker finishes by its next look at the runtime (1 s) and at the volumes (0.3 s).
	when := "late"
	if time.Since(stopped) < 1500*time.Millisecond {
		when = "early"
	}
	_, err := n.Run(ctx, append([]string{"sh", "-c", forgotScript, "forgot.sh", when}, uids...)...)
	return err
}

// StopKubelet leaves the containers running. SyncKubelet starts it again.
func StopKubelet(ctx context.Context, n *node.Node) error {
	_, err := n.Work(ctx, "sh", "-c", `systemctl stop kubelet && systemctl start "$0"`, n.RuntimeUnit)
	return err
}

// NoteAPIRestart records that the API server is about to restart.
func NoteAPIRestart(ctx context.Context, n *node.Node) error {
	return n.WriteFile(ctx, node.APIRestartTime, []byte(time.Now().Format(time.RFC3339)))
}

// APIRestartedLately reports whether the API server's clients still remember its last restart. Their backoff then grows with each one, so they
// are restarted too: on three nodes, the fourth change of a flag in a row takes 9 s instead of 17 s.
func APIRestartedLately(ctx context.Context, n *node.Node) (bool, error) {
	// client-go forgets after two minutes in which it did not have to retry, which begin once the API is back.
	const memory = 3 * time.Minute
	text, err := n.ReadFile(ctx, node.APIRestartTime)
	last, _ := time.Parse(time.RFC3339, string(text)) // With no file, it is long ago.
	return time.Since(last) < memory, err
}
