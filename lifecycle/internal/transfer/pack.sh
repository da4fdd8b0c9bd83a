# shellcheck shell=sh
# Writes the file or directory $1 to stdout as a tar stream.
# If $1 is a symlink, it is followed. Symlinks within a directory are kept.
real=$(realpath -e -- "$1")
exec tar -c --hard-dereference -C "${real%/*}/" --verbatim-files-from --add-file="${real##*/}"
