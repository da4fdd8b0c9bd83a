# shellcheck shell=sh
# Usage: status OWNER_FILE INSTALLED_FILE. Prints one fact on each line, and changes nothing.
echo "id $(cat /etc/machine-id)"
echo "owner $(cat "$1" 2>/dev/null)"
[ ! -e "$2" ] || echo installed
# Of the services that the kubelet needs, drydock-pods starts last.
echo "services $(systemctl is-active drydock-pods 2>&1)"
ip -4 -oneline address | awk '{print "address", $4}'
