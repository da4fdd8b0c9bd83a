# shellcheck shell=sh
# Starts a Docker container that belongs to the machine's owner, from an image that needs no registry.
# shellcheck disable=SC2046 # Each library that ldd lists is a separate argument.
tar -c --dereference /usr/bin/sleep $(ldd /usr/bin/sleep | grep -o '/[^ ]*') | docker import - own
docker run --detach --name=own own /usr/bin/sleep infinity
