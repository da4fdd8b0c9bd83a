# shellcheck shell=sh
# The programs and their systemd services. The host sends the files of this directory with each command.
root=/var/lib/plain
export PATH="$root/bin:$PATH" KUBECONFIG=$root/pki/admin.conf KUBECACHEDIR=/run/plain/cache

fail() {
	printf '%s: %s\n' "$(uname -n)" "$*" >&2
	exit 1
}

# obey runs the calls that the host has generated.
obey() { eval "$(cat)"; }

install_node() {
	install -d -m 700 $root /run/plain
	[ ! -e $root/installed ] || return 0
	mkdir -p $root/bin /etc/systemd/system/drydock-pods.service.d
	# The component images are unpacked already, and a link costs no copy.
	for pair in etcd=store kube-apiserver=api kube-controller-manager=controllers kube-scheduler=placer kube-proxy=router; do
		ln -f /var/lib/containerd/*/snapshots/*/fs/usr/local/bin/"${pair%=*}" "$root/bin/plain-${pair#*=}"
	done
	[ ! -e /usr/local/bin/kubelet ] || mv /usr/local/bin/kubelet $root/bin/plain-agent
	# Users get a shell and basic utilities, as on a k3s node.
	for tool in /usr/bin/curl /usr/bin/pgrep /usr/bin/pkill /usr/bin/ss /usr/local/bin/crictl /usr/local/bin/kubectl; do
		if [ -e $tool ] || [ -L $tool ]; then mv $tool $root/bin/; fi
	done
	rm -f /usr/local/bin/kubeadm /etc/systemd/system/kubelet.service /etc/systemd/system/*.wants/kubelet.service
	# The image's unit that kills what is left of the pods at shutdown needs pgrep.
	printf '[Service]\nEnvironment=PATH=%s\n' "$PATH" >/etc/systemd/system/drydock-pods.service.d/path.conf
	cat >/etc/systemd/system/plain@.service <<-END
		[Unit]
		Wants=containerd.service drydock-pods.service
		After=containerd.service drydock-pods.service
		StartLimitIntervalSec=0

		[Service]
		ExecStart=/bin/sh /run/plain/%i.sh
		SyslogIdentifier=plain-%i
		Restart=always
		RestartSec=1
		TimeoutStopSec=5
		TasksMax=infinity
	END
	systemctl daemon-reload
	sync -f $root
	: >$root/installed
}

stored_options() {
	[ -e $root/options.json ] || { echo '{}' && return; }
	[ -d $root/store/member ] || fail "the cluster has lost its data, which was in $root/store"
	cat $root/options.json
}

store_options() {
	cat >$root/options.new
	[ -s $root/options.new ]
	sync $root/options.new
	mv $root/options.new $root/options.json
}

# check NAME SCRIPT has the program parse its options, without running it.
check() {
	if [ "$1" = router ]; then stop_early=--write-config-to=/dev/null; else stop_early=--version; fi
	# kube-proxy only warns of a field that it does not know.
	if ! said=$(sh -c "$2" /run/plain/check $stop_early 2>&1) || printf %s "$said" | grep -q 'unknown field'; then
		fail "$(printf '%s\n' "$said" | grep -E '^Error|^[EW][0-9]{4} |flag provided|^invalid value' || printf %s "$said")"
	fi
}

# run NAME SCRIPT CURL_ARGS starts a service, and restarts it only if its script has changed.
run() {
	if [ "$2" != "$(cat "/run/plain/$1.sh" 2>/dev/null)" ]; then
		stop_services "$1"
		printf '%s\n' "$3" >"/run/plain/$1.health"
		printf '%s\n' "$2" >"/run/plain/$1.sh"
	fi
	systemctl start "plain@$1"
}

stop_services() { for name; do systemctl stop "plain@$name"; done; }

healthy() {
	for name; do
		[ -e "/run/plain/$name.health" ] || return 1
		# The controller manager and the scheduler sign their own serving certificates.
		eval "curl --fail --silent --insecure --globoff --max-time 5 --output /dev/null $(cat "/run/plain/$name.health")" || return 1
	done
}

# await_services NAME... gives up as soon as one exits, and quotes it.
await_services() {
	for service; do
		restarts=$(systemctl show --value -p NRestarts "plain@$service") deadline=$(($(date +%s) + 90))
		until healthy "$service"; do
			if [ "$(systemctl show --value -p NRestarts "plain@$service")" != "$restarts" ] || [ "$(date +%s)" -gt $deadline ]; then
				fail "plain@$service does not come up: $(journalctl -b -t "plain-$service" -o cat -n 200 | grep -iE 'error|fatal|panic|^E[0-9]' | tail -n 4)"
			fi
			sleep 0.2
		done
	done
}
