# Usage: pause.sh pause|resume MARKER CONTAINERD_UNIT   Freezes or thaws the kubelet, containerd and every pod.
# It uses signals, since a process in cgroup v1's freezer could not even be killed.
# shellcheck shell=sh
marker=$2 containerd=$3

# pods SORT_FLAG: prints the pods' processes, under either version of cgroups.
pods() {
	find /sys/fs/cgroup/kubepods /sys/fs/cgroup/pids/kubepods -name cgroup.procs -exec cat {} + 2>/dev/null | sort "$1"
}

if [ "$1" = pause ]; then
	touch "$marker" || exit
	systemctl kill --signal=STOP kubelet "$containerd"
	# Parents go first, so that none sees its child stop. The loop catches processes that were forked meanwhile.
	until now=$(pods -n) && [ "$now" = "${before-none}" ]; do
		before=$now
		echo "$now" | xargs -r kill -STOP 2>/dev/null
	done
	exit 0
fi
pods -nr | xargs -r kill -CONT 2>/dev/null
systemctl kill --signal=CONT "$containerd" kubelet
rm "$marker"
