#!/usr/bin/env bash
# From a folder outside the checkout: the release archive and `cargo install` of the last commit each give a codemode
# that runs the demo and serves GitHub's spec. Usage: install.sh VERSION
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

tar -xzf "$root/target/dist/codemode-${1:?usage: install.sh VERSION}-linux-$(uname -m).tar.gz" --strip-components=1
cargo install --quiet --locked --git "file://$root" --root installed codemode

export CODEMODE_MCP_TOKEN=install-test CODEMODE_MODEL_DIR=/nonexistent
for binary in ./codemode installed/bin/codemode; do
  $binary demo | grep -F '"ordered":"Frankenstein"'
  $binary serve --spec "$root/tests/node_modules/@octokit/openapi/generated/api.github.com.json" \
    --allow-host api.invalid --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 >/dev/null 2>log &
  until url=$(grep -o 'http://[0-9.:]*/mcp' log); do kill -0 $! && sleep 0.1 || exit 1; done
  title=$($binary call --url "$url" search 'async () => spec.info.title') || true
  kill $!
  wait
  [[ $title == GitHub* ]] || { echo "$binary does not serve the spec: $title" >&2; exit 1; }
  echo "$binary serves $title"
done
