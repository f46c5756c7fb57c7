#!/usr/bin/env bash
# Puts V8's static library where the `v8` crate looks for it. In order: it is there already; a copy in $V8_CACHE_DIR;
# the upstream download; a build from the crate's sources.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
version=$(sed -n '/^name = "v8"$/{n;s/version = "\(.*\)"/\1/p}' "$here/../../Cargo.lock")
asset=librusty_v8_release_$(uname -m)-unknown-linux-gnu.a.gz
name=v${version}_$asset
cached=${CARGO_HOME:-$HOME/.cargo}/.rusty_v8/${name//[^a-zA-Z0-9]/_}
copy=${V8_CACHE_DIR:-$here/../../../shared/v8}/librusty_v8.a.gz

[[ ! -s $cached ]] || exit 0
mkdir -p "${cached%/*}"
if [[ -s $copy ]]; then
  echo "Using V8 from $copy"
  install -m 644 "$copy" "$cached.part"
elif ! curl -fL --connect-timeout 15 -o "$cached.part" "https://github.com/denoland/rusty_v8/releases/download/v$version/$asset"; then
  echo "V8 cannot be downloaded. A copy named librusty_v8.a.gz in \$V8_CACHE_DIR would spare the build that follows."
  work=${XDG_CACHE_HOME:-$HOME/.cache}/codemode/v8
  "$here/build.sh" "$work"
  cp "$work/librusty_v8.a.gz" "$cached.part"
fi
mv "$cached.part" "$cached"
