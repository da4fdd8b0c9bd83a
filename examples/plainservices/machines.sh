# shellcheck shell=sh
# The bare machines, which drydock provides.
: "${here:?}" "${cluster:?}" "${dir:?}"

# The machines outlive the command, so they must not inherit its lock.
machines() { drydock -p "$cluster" "$@" 9<&-; }

# lock waits for other commands on this cluster.
lock() {
	case $cluster in *[!a-z0-9-]*) fail "a cluster's name has only a-z, 0-9 and dashes" ;; esac
	# The last holder may have removed the directory.
	while :; do
		(umask 077 && mkdir -p "$dir")
		exec 9<"$dir"
		flock 9
		[ "$(stat -Lc %i /dev/fd/9)" != "$(stat -c %i "$dir" 2>/dev/null)" ] || break
	done
	trap 'rmdir "$dir" 2>/dev/null || :' EXIT
}

# observe reads drydock's status. The first node is the control plane.
observe() {
	# drydock exits 3 for machines that are not running, and 4 for none.
	seen=$(machines status -o json 2>/dev/null) || case $? in
	3) ;;
	4) seen='{"state": "Absent", "nodes": [], "ports": []}' ;;
	*) fail "$seen" ;;
	esac
	# shellcheck disable=SC2034 # The other files use it.
	first=$(field '.nodes[0].name')
	port=$(field '.ports[] | split(":")[1]')
}

field() { printf '%s\n' "$seen" | jq -r "$@"; }
running() { field '.nodes[] | select(.state == "Running").name'; }
address() { field --arg name "$1" ".nodes[] | select(.name == \$name).address"; }

# boot FLAG... starts the machines, with a port on the loopback for the API. It keeps the port while that is free.
boot() {
	observe
	moved=
	for _ in 1 2 3 4 5; do
		if [ -z "$port" ] || [ -n "$moved" ]; then
			moved="${port:+--unset-ports=$port} --ports=$(shuf -i 20000-29999 -n 1):6443"
		fi
		# shellcheck disable=SC2086 # It holds up to two flags.
		said=$(machines start -o json --driver=native --offline --no-kubernetes $moved "$@") && return
		case $said in *"cannot open the host's port"*) moved=yes ;; *) break ;; esac
	done
	fail "$said"
}

# on NODE COMMAND... runs a command on a node, with the functions in node/.
on() {
	target=$1
	shift
	machines ssh -n "$target" -- sh -euc "$(cat "$here"/node/*.sh); \"\$@\"" plainservices "$@"
}

# each NODES COMMAND ARG... runs "COMMAND NODE ARG..." for all the nodes at once.
each() {
	list=$1 action=$2 jobs='' result=0
	shift 2
	for node in $list; do
		"$action" "$node" "$@" &
		jobs="$jobs $!"
	done
	for job in $jobs; do wait "$job" || result=1; done
	return $result
}
