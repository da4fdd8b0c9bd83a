# shellcheck shell=sh
# Ends containers through the CRI, as the kubelet would. shutdown.jq writes the calls.

begin_grace() { grace_ends=$(($(date +%s) + $1 + 1)); }

# The kubelet too leaves a container 2 s, however long its hook took.
grace_left() {
	left=$((grace_ends - $(date +%s)))
	echo $((left > 2 ? left : 2))
}

# end_container POD_UID NAME none|exec|sleep|get ARG... runs the preStop hook, and then stops the container.
end_container() {
	id=$(crictl ps --quiet --label "io.kubernetes.pod.uid=$1" --label "io.kubernetes.container.name=$2")
	[ -n "$id" ] || return 0
	container=$2 hook=$3
	shift 3
	case $hook in
	exec) timeout "$(grace_left)" crictl exec --sync -- "$id" "$@" ;;
	sleep) timeout "$(grace_left)" sleep "$1" ;;
	get) curl --silent --insecure --globoff --max-time "$(grace_left)" "$@" ;;
	esac >/dev/null || echo "warning: the preStop hook of $container failed" >&2
	# The runtime sends the image's stop signal, and kills the container when the time is up.
	crictl stop --timeout "$(grace_left)" "$id" >/dev/null
}
