# shellcheck shell=sh
# Mounts an empty file over each authorized_keys, and fails if there is none. It runs under sh -e.
# A bind mount also covers a read-only file, and is gone after the next boot.
files=$(find /etc /run /root /home -maxdepth 3 -name authorized_keys | grep .)
for file in $files; do
	mount --bind "$(mktemp)" "$file"
done
