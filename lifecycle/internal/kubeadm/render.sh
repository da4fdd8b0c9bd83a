# Usage: render.sh OUTPUT MANIFESTS CONFIG   Has kubeadm write the control plane's static pods to OUTPUT.
# kubeadm writes only to the directory that the kubelet watches, so this runs in a mount namespace that has OUTPUT in its place.
# shellcheck shell=sh
set -e
mkdir -p "$1" "$2"
rm -f "$1"/*.yaml
mount --bind "$1" "$2"
kubeadm init phase etcd local --config="$3" &
kubeadm init phase control-plane all --config="$3"
wait $!
