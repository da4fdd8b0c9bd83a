# shellcheck shell=sh
# shellcheck disable=SC2154 # observe sets first.
# Starting, changing and stopping Kubernetes on the machines.
: "${here:?}"

start() {
	count='' given='{}'
	for flag; do
		case $flag in
		--nodes=*) count=$flag ;;
		--extra-config=*) given=$(jq -nc -L "$here" --argjson given "$given" --arg text "${flag#*=}" 'include "services"; $given | add_option($text)') ;;
		*) fail "unknown flag: $flag" ;;
		esac
	done
	boot ${count:+"$count"}
	configure "$given"
}

# configure OPTIONS adds to the stored options, and makes the running machines a usable cluster.
# The options are stored only once they have worked.
configure() {
	observe
	each "$(running)" on install_node
	stored=$(on "$first" stored_options)
	wanted=$(printf '%s\n' "$stored" "$1" | jq -cs add)
	# An "if" would switch off -e inside the function.
	set +e
	(set -e && converge "$wanted")
	failed=$?
	set -e
	if [ $failed = 0 ]; then
		printf '%s\n' "$wanted" | on "$first" store_options
	elif [ "$wanted" != "$stored" ]; then
		converge "$stored" 2>/dev/null
	fi
	[ $failed = 0 ] || [ "$wanted" != "$stored" ] || exit 1
	write_context
	[ $failed = 0 ] || fail "the options were not applied; the cluster runs with its earlier ones"
}

converge() {
	options=$1 server=$(address "$first")
	on "$first" issue_control_plane "$server"
	[ "$options" = "$stored" ] || services "$first" check store api controllers placer agent router
	services "$first" run store
	services "$first" run api
	services "$first" run controllers placer
	on "$first" apply_objects <"$here/objects.yaml"
	each "$(running)" join
	# shellcheck disable=SC2046 # Names of nodes are single words.
	routes=$(on "$first" pod_routes $(running))
	each "$(running)" connect
	each "$(running)" prove
}

# services NODE run|check SERVICE... hands the services' command lines to that function of node/services.sh.
services() {
	name=$1 call=$2
	shift 2
	plan=$(printf '%s\n' "$options" | jq -r -L "$here" --arg call "$call" --arg name "$name" --arg address "$(address "$name")" \
		'include "services"; plan($call; $ARGS.positional; {$name, $address})' --args "$@")
	printf '%s\n' "$plan" | on "$name" obey
}

join() {
	on "$first" issue_node "$1" "$(address "$1")" "$server" | on "$1" take_credentials
	services "$1" run agent router
}

connect() { on "$1" connect_pods "$(address "$1")" "$routes"; }
prove() { on "$first" prove_usable "$1" "$(on "$1" cat /proc/sys/kernel/random/boot_id)"; }

stop() {
	observe
	if running | grep -qxF "$first"; then
		# With the kubelets gone, the node controller would take their pods out of the Services.
		on "$first" stop_services controllers || :
		end_pods "$(running)"
		# etcd would wait for the API server's connections.
		on "$first" stop_services api || :
	fi
	machines stop
}

# end_pods NODES ends their pods gracefully, and leaves the Pod objects, so that the pods come back.
# The kubelet's graceful node shutdown would mark them Failed. A broken cluster must stop too, so this only warns.
end_pods() {
	ending=$(running | grep -xF "$1") || return 0
	each "$ending" on stop_services agent &&
		objects=$(on "$first" kubectl get pods,services --all-namespaces -o json) &&
		each "$ending" end_turn clients && each "$ending" end_turn servers ||
		echo "warning: not every pod has ended gracefully" >&2
}

end_turn() {
	plan=$(printf '%s\n' "$objects" | jq -r --arg node "$1" --arg turn "$2" -f "$here/shutdown.jq") &&
		printf '%s\n' "$plan" wait | on "$1" obey
}

status() {
	observe
	state=$(field .state)
	if [ "$state" = Running ]; then
		on "$first" healthy store api controllers placer && each "$(running)" on healthy agent router || state=Degraded
	fi
	field --arg state "$state" "{state: \$state, imageOrigin, nodes: [.nodes[] | {name, sshAddress: .ssh, sshUser, sshKey}]}"
}
