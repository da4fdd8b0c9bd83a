# shellcheck shell=sh
# Usage: claim DIR OWNER_FILE TOKEN. Creates DIR and its owner file atomically, or fails if DIR is in use.
set -e
dir=$1 owner=$2 token=$3
new=$dir.$token
trap 'rm -rf "$new"' EXIT
mkdir -p "$new"
echo "$token" >"$new/${owner##*/}"
sync "$new"/*
mv -T "$new" "$dir"
