package kubeadm

import (
	"bytes"
	"context"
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
		// Without etcd it would hang on the call that the kubelet makes before starting etcd.
		losesEtcd := pod.Component == spec.APIServer && stale != nil
		// A killed command may have withdrawn one and not ended it. If the runtime is not up yet, none runs.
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

// EndPods withdraws the pods and ends them, and returns their UIDs.
func EndPods(ctx context.Context, n *node.Node, pods []StaticPod) (uids []string, err error) {
	for _, pod := range pods {
		if err := pod.Withdraw(ctx, n); err != nil {
			return nil, err
		}
		// Only etcd has state to put away. The API server would wait for its watchers.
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

// Forgotten is nil once the kubelet is done with the pods, which ended at that time.
// Given a successor before then, it would put it off for 10 s.
func Forgotten(ctx context.Context, n *node.Node, uids []string, ended time.Time) error {
	// The last that a pod's worker does is to remove its cgroup.
	script := `for dir in /sys/fs/cgroup/kubepods/*/"pod$uid" /sys/fs/cgroup/*/kubepods/*/"pod$uid"; do [ ! -e "$dir" ] || exit; done`
	// Housekeeping may get there first, and then has removed the volumes' directory too. The worker
	// follows by its next look at the runtime (1 s) and at the volumes (0.3 s).
	if time.Since(ended) < 1500*time.Millisecond {
		script += `; [ -e "/var/lib/kubelet/pods/$uid/volumes" ] || exit`
	}
	_, err := n.Run(ctx, append([]string{"sh", "-c", "for uid; do " + script + "; done", "forgotten"}, uids...)...)
	return err
}

// StopKubelet leaves the containers running. SyncKubelet starts it again.
func StopKubelet(ctx context.Context, n *node.Node) error {
	_, err := n.Work(ctx, "sh", "-c", `systemctl stop kubelet && systemctl start "$0"`, n.RuntimeUnit)
	return err
}

const restartedPath = stagingDir + "/restarted"

// NoteAPIRestart records that the API server is about to restart.
func NoteAPIRestart(ctx context.Context, n *node.Node) error {
	return n.WriteFile(ctx, restartedPath, []byte(time.Now().Format(time.RFC3339)))
}

// APIRestartedLately reports whether the API server's clients still remember its last restart.
func APIRestartedLately(ctx context.Context, n *node.Node) (bool, error) {
	// client-go forgets after two minutes in which it did not have to retry, which begin once the API is back.
	const memory = 3 * time.Minute
	text, err := n.ReadFile(ctx, restartedPath)
	last, _ := time.Parse(time.RFC3339, string(text)) // With no file, it is long ago.
	return time.Since(last) < memory, err
}
