#!/bin/sh
# A cluster tool that is unlike kubeadm, and its own adapter for --tool. See README.md.
# shellcheck source-path=SCRIPTDIR
set -eu
here=$(dirname "$(readlink -f "$0")")
PATH=$here/../../bin:$PATH
cluster=$CONFORMANCE_CLUSTER
dir=$CONFORMANCE_STATE/plain/$cluster
export DRYDOCK_HOME="$CONFORMANCE_STATE/machines"
. "$here/machines.sh"
. "$here/cluster.sh"
. "$here/kubeconfig.sh"

fail() {
	printf 'plainservices: %s\n' "$*" >&2
	exit 1
}

verb=$1
shift
case $verb in start | stop | delete | load-image | *-node) lock ;; esac
case $verb in
describe)
	[ "${CONFORMANCE_DRIVER:-native}" = native ] || fail "only the driver native is supported"
	jq -n '{protocol: 1, version: "v1.0",
		features: ["custom-layout", "restart", "multi-node", "node-commands", "extra-config", "ssh", "side-by-side"]}'
	;;
prepare) machines image build --driver=native ;;
start) start "$@" ;;
stop) stop ;;
status) status ;;
delete)
	machines delete
	remove_context
	rm -r "$dir"
	;;
exec) exec drydock -p "$cluster" ssh -n "$1" -- "$2" ;;
load-image) machines image load "$1" ;;
add-node)
	machines node add
	configure '{}'
	;;
start-node)
	machines node start "$1"
	configure '{}'
	;;
stop-node)
	observe
	end_pods "$1"
	machines node stop "$1"
	;;
delete-node)
	observe
	[ "$1" != "$first" ] || fail "the control plane cannot be deleted"
	end_pods "$1"
	machines node delete "$1"
	on "$first" kubectl delete node --ignore-not-found -- "$1"
	configure '{}'
	;;
*) fail "$verb belongs to a feature that is not declared" ;;
esac
