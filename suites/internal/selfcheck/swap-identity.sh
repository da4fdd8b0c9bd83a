# shellcheck shell=sh
# Restarts the kubelet under the node name $1, until the next boot. It runs under sh -e.
command=$(tr '\0' ' ' <"/proc/$(pgrep -ox kubelet)/cmdline")
mkdir -p /run/systemd/system/kubelet.service.d
printf '[Service]\nExecStart=\nExecStart=%s --hostname-override=%s\n' "$command" "$1" >/run/systemd/system/kubelet.service.d/zz.conf
systemctl daemon-reload
systemctl restart kubelet
