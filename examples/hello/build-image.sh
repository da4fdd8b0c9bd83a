#!/bin/sh
# Builds the image hello:dev and writes it to a file, in the format of "docker save". It needs Go, and no container engine.
set -eu
archive=${1:?usage: build-image.sh FILE}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CGO_ENABLED=0 GOOS=linux go build -C "$(dirname "$0")" -o "$work/hello" main.go
chmod 755 "$work/hello"
tar -C "$work" -cf "$work/layer.tar" hello
digest=$(sha256sum <"$work/layer.tar" | cut -d ' ' -f 1)

cat >"$work/config.json" <<EOF
{
  "os": "linux",
  "architecture": "$(go env GOARCH)",
  "config": {"Entrypoint": ["/hello"], "User": "65532"},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]}
}
EOF
echo '[{"Config": "config.json", "RepoTags": ["hello:dev"], "Layers": ["layer.tar"]}]' >"$work/manifest.json"
tar -C "$work" -cf - manifest.json config.json layer.tar >"$archive"
