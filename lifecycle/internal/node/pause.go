package node

import "context"

// pausedPath is there while any process may be paused. It does not survive a boot.
const pausedPath = "/run/drydock/paused"

// listPods prints the pods' processes, under either version of cgroups.
const listPods = `pods() { find /sys/fs/cgroup/kubepods /sys/fs/cgroup/pids/kubepods -name cgroup.procs -exec cat {} + 2>/dev/null | sort -n "$@"; }
`

// Pause stops the kubelet, the runtime and every pod. It uses signals, since a process
// in cgroup v1's freezer could not even be killed.
func (n *Node) Pause(ctx context.Context) error {
	// Parents go first, so that none sees its child stop. One may have forked meanwhile.
	_, err := n.Work(ctx, "sh", "-c", listPods+`touch "$0" || exit
systemctl kill --signal=STOP kubelet "$1"
until now=$(pods); [ "$now" = "${before-none}" ]; do before=$now; echo "$now" | xargs -r kill -STOP 2>/dev/null; done
true`, pausedPath, n.RuntimeUnit)
	return err
}

// Resume undoes Pause.
func (n *Node) Resume(ctx context.Context) error {
	_, err := n.Work(ctx, "sh", "-c", listPods+`pods -r | xargs -r kill -CONT 2>/dev/null
systemctl kill --signal=CONT "$1" kubelet
rm "$0"`, pausedPath, n.RuntimeUnit)
	return err
}
