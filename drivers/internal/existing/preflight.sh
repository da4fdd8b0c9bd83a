# shellcheck shell=sh
# Prints one fact about the machine on each line, and changes nothing. Each argument is
# a binary that must be on PATH, or an absolute path that must not exist.
echo "system $(uname -s) $(uname -m)"
echo "id $(cat /etc/machine-id 2>/dev/null)"
[ -d /run/systemd/system ] && echo systemd
for name; do
	case $name in
	/*) [ ! -e "$name" ] || echo "path $name" ;;
	*) command -v "$name" >/dev/null || echo "lacks $name" ;;
	esac
done
systemctl cat kubelet >/dev/null 2>&1 && echo "path kubelet.service"
# containerd would take the first of these for the pods' network.
for file in /etc/cni/net.d/*.conf* /etc/cni/net.d/*.json; do [ ! -e "$file" ] || echo "cni $file"; done
systemctl --quiet is-active firewalld 2>/dev/null && echo firewalld
df -Pk /var/lib | awk 'NR == 2 {print "space", $4}'
ip -4 route show default | awk '{for (i = 1; i < NF; i++) if ($i == "dev") print "uplink", $(i + 1)}'
ip -4 -oneline address show scope global | awk '$5 != "peer" {print "address", $2, $4}'
