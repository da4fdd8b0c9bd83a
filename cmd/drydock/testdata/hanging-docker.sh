# shellcheck shell=sh
# A fake docker that tells the test that it has started, and then hangs.
: >"${0%/*}/started"
exec sleep 60
