# Usage: forgot.sh early|late UID...   Succeeds once the kubelet's workers for these pods have finished.
# shellcheck shell=sh
when=$1
shift
for uid; do
	# The last thing that a pod's worker does is to remove the pod's cgroup.
	for dir in /sys/fs/cgroup/kubepods/*/"pod$uid" /sys/fs/cgroup/*/kubepods/*/"pod$uid"; do
		[ ! -e "$dir" ] || exit
	done
	# The kubelet's housekeeping may remove the cgroup first. It then removes the volumes' directory too, which the worker does not.
	[ "$when" = late ] || [ -e "/var/lib/kubelet/pods/$uid/volumes" ] || exit
done
