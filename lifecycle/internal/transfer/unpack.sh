# shellcheck shell=sh
# Extracts the tar stream on stdin into the directory $1.
mkdir -p "$1"
cd "$1" || exit
exec tar -x --warning=no-timestamp --keep-directory-symlink --no-overwrite-dir
