# shellcheck shell=sh
# Prints the boot ID, and the PID and start time of the kubelet.
pid=$(pgrep -ox kubelet) || {
	echo "no kubelet runs" >&2
	exit 1
}
cat /proc/sys/kernel/random/boot_id && cut -d' ' -f1,22 "/proc/$pid/stat"
