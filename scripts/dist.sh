#!/usr/bin/env bash
# Packs a release into target/dist: the binary's archive, the chart and the plain manifest.
# Usage: dist.sh VERSION [--binary-only]
set -euo pipefail
cd "$(dirname "$0")/.."

name=codemode-${1:?usage: dist.sh VERSION}-linux-$(uname -m)
rm -rf target/dist
install -D -s target/release/codemode "target/dist/$name/codemode"
cp README.md CHANGELOG.md LICENSE "target/dist/$name"
tar -C target/dist --owner=0 --group=0 --remove-files -czf "target/dist/$name.tar.gz" "$name"
[[ ${2:-} != --binary-only ]] || exit 0
helm package charts/codemode --version "$1" --app-version "$1" --destination target/dist
cp deploy/codemode.yaml target/dist
