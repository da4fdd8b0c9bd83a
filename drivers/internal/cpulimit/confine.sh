# Usage: confine.sh CGROUP CPUS   Gives a cgroup v1 cpuset, and all below it, these CPUs.
# shellcheck shell=sh
set -eu
cgroup=$1 wanted=$2
present=$(cat "$cgroup/cpuset.cpus")

# assign CPUS [-depth] ignores failed writes, because a pod's cgroup may be removed at any time.
assign() {
	cpus=$1
	shift
	find "$cgroup" "$@" -type d | while IFS= read -r dir; do echo "$cpus" >"$dir/cpuset.cpus" || true; done 2>/dev/null
}

# The kernel keeps a child's CPUs within its parent's, so widen from the top and narrow from the bottom.
assign "$present,$wanted"
assign "$wanted" -depth
echo "$wanted" >"$cgroup/cpuset.cpus"
