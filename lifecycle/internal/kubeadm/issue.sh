# Usage: issue.sh CONFIG RELAY OWN_RELAY FILE...   Removes the files, and has kubeadm issue them anew.
# RELAY is the URL at which components reach any API server, and OWN_RELAY that of the node's own.
# shellcheck shell=sh
set -e
config=$1 relay=$2 own_relay=$3
shift 3
rm -rf "$@"
kubeadm init phase certs all --config="$config"
kubeadm init phase kubeconfig all --config="$config"
cd /etc/kubernetes
sed -i "s|server: .*|server: $relay|" controller-manager.conf scheduler.conf
sed -i "s|server: .*|server: $own_relay|" kubelet.conf
# kubeadm 1.37 syncs nothing, so a power cut could leave empty keys beside a full etcd.
find . -exec sync {} +
