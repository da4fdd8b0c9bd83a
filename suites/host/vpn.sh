# shellcheck shell=sh
# Routes every private range into a link called vpn, as a corporate VPN client does. It runs under sh -e.
ip link add vpn up type veth peer name vpn-far
ip link set vpn-far up
for range in 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10; do
	ip route add "$range" dev vpn
done
