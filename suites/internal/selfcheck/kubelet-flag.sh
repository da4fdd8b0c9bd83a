# shellcheck shell=sh
# Restarts the kubelet with the flag $1 added, until the next boot. It runs under sh -e.
command=$(tr '\0' ' ' <"/proc/$(pgrep -ox kubelet)/cmdline")
mkdir -p /run/systemd/system/kubelet.service.d
printf '[Service]\nExecStart=\nExecStart=%s %s\n' "$command" "$1" >/run/systemd/system/kubelet.service.d/zz.conf
systemctl daemon-reload
systemctl restart kubelet
