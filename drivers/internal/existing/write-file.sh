# shellcheck shell=sh
# Usage: write-file PATH SIZE. Replaces PATH atomically with standard input.
set -e
path=$1 size=$2
# The kubelet and containerd ignore this name in the directories that they watch.
new="${path%/*}/.${path##*/}.new"
mkdir -p "${path%/*}"
umask 077
cat >"$new"
# A broken connection looks like the end of the input.
[ "$(wc -c <"$new")" -eq "$size" ]
sync "$new"
mv "$new" "$path"
