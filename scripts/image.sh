#!/usr/bin/env bash
# Builds target/codemode-image.tar from target/release/codemode, with Docker if it has an engine, else with buildah.
set -euo pipefail
cd "$(dirname "$0")/.."

tag=${IMAGE:-localhost/codemode:dev}
context=target/image
archive=target/codemode-image.tar

if ldd target/release/codemode 2>/dev/null | grep -q '=>'; then
  echo "The image needs a static binary. Install the static C library (libc6-dev or glibc-static) and build again." >&2
  exit 1
fi
rm -rf "$context" "$archive"
install -D -s target/release/codemode "$context/codemode"
cp -r "$(target/release/codemode fetch-model)" "$context/model"
# Mozilla's roots alone: this machine's own bundle may also trust a local authority.
cat /usr/share/ca-certificates/mozilla/*.crt >"$context/ca-certificates.crt" ||
  { echo "The image takes its CA roots from Debian's or Ubuntu's ca-certificates package; install it." >&2; exit 1; }
chmod -R a+rX "$context"

if docker info >/dev/null 2>&1; then
  docker build --quiet --file Containerfile --tag "$tag" "$context"
  docker save --output "$archive" "$tag"
elif command -v buildah >/dev/null; then
  store=$(mktemp -d)
  trap 'rm -rf "$store"' EXIT
  buildah=(buildah --storage-driver vfs --root "$store/root" --runroot "$store/run")
  "${buildah[@]}" bud --quiet --isolation chroot --file Containerfile --tag "$tag" "$context"
  "${buildah[@]}" push --quiet "$tag" "docker-archive:$archive:$tag"
else
  echo "Building the image needs Docker or buildah; install one." >&2
  exit 1
fi
