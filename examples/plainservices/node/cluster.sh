# shellcheck shell=sh
# DNS, the pod network, and the proof that they work.

# retry WHAT COMMAND... repeats a command for up to 90 s.
retry() {
	what=$1 deadline=$(($(date +%s) + 90))
	shift
	until said=$("$@" 2>&1); do
		[ "$(date +%s)" -lt $deadline ] || fail "gave up waiting for $what: $said"
		sleep 0.5
	done
}

image() { CONTAINERD_SUPPRESS_DEPRECATION_WARNINGS=1 ctr --namespace k8s.io images list --quiet | grep -m 1 "^drydock.internal/$1:"; }

apply_objects() {
	sed "s|@NODE@|$(uname -n)|; s|@IMAGE@|$(image coredns)|" >/run/plain/objects.yaml
	retry DNS kubectl apply --server-side --force-conflicts --validate=false -f /run/plain/objects.yaml
}

# pod_routes NODE... waits until those have pod ranges, and prints RANGE=ADDRESS for every node.
pod_routes() {
	retry "the nodes to register" kubectl wait --for='jsonpath={.spec.podCIDR}' --timeout=10s nodes "$@"
	kubectl get nodes -o 'jsonpath={range .items[?(@.spec.podCIDR)]}{.spec.podCIDR}={.status.addresses[?(@.type=="InternalIP")].address} {end}'
}

# connect_pods ADDRESS ROUTES
connect_pods() {
	echo 1 >/proc/sys/net/ipv4/ip_forward
	for route in $2; do
		if [ "${route#*=}" = "$1" ]; then range=${route%=*}; else ip route replace "${route%=*}" via "${route#*=}"; fi
	done
	# This comes last, because it makes the node Ready. containerd would not notice a file that is moved in.
	mkdir -p /etc/cni/net.d
	cat >/etc/cni/net.d/plain.conflist <<-END
		{"cniVersion": "1.0.0", "name": "plain", "plugins": [
		{"type": "ptp", "ipam": {"type": "host-local", "subnet": "$range", "routes": [{"dst": "0.0.0.0/0"}]}},
		{"type": "portmap", "backend": "nftables", "capabilities": {"portMappings": true}}]}
	END
}

# is_ready NODE BOOT_ID. After a restart, the stored status says Ready before the kubelet has reported.
is_ready() {
	status=$(kubectl get node "$1" -o 'jsonpath={.status.nodeInfo.bootID} Ready={.status.conditions[?(@.type=="Ready")].status} {.spec.taints[*].key}')
	echo "$status"
	case $status in
	*node.kubernetes.io/not-ready* | *node.kubernetes.io/unreachable*) return 1 ;;
	"$2 Ready=True"*) ;;
	*) return 1 ;;
	esac
}

# prove_usable NODE BOOT_ID has a new pod scheduled on the node, which must reach a Service by name.
prove_usable() {
	probes="--namespace=plain-system --selector=probe=$1"
	cat >"/run/plain/probe-$1.yaml" <<-END
		apiVersion: v1
		kind: Pod
		metadata: {generateName: probe-, namespace: plain-system, labels: {probe: "$1"}}
		spec:
		  nodeSelector: {kubernetes.io/hostname: "$1"}
		  tolerations: [{operator: Exists}]
		  restartPolicy: Never
		  automountServiceAccountToken: false
		  containers: [{name: probe, image: "$(image probe)", args: ["kubernetes.default.svc.cluster.local.:443"]}]
	END
	retry "$1 to be Ready" is_ready "$@"
	# shellcheck disable=SC2086 # It holds two flags.
	{
		# An interrupted start may have left one that has succeeded.
		kubectl delete pods $probes --wait=false --force >/dev/null 2>&1
		retry "a new pod on $1" kubectl create --validate=false -f "/run/plain/probe-$1.yaml"
		kubectl wait pods $probes --for='jsonpath={.status.phase}=Succeeded' --timeout=90s >/dev/null ||
			fail "a new pod on $1 cannot reach a Service: $(kubectl describe pods $probes | tail -n 5; kubectl logs $probes --tail=1)"
		kubectl delete pods $probes --wait=false >/dev/null
	}
	# Pods are refused until the controller manager has made this.
	retry "the default ServiceAccount" kubectl get serviceaccount default
}
