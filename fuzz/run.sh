#!/usr/bin/env bash
# Runs every fuzz target, side by side. Usage: run.sh SECONDS
set -euo pipefail
cd "$(dirname "$0")"

command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
# libFuzzer's instrumentation needs unstable flags. The fuzzed crates have no unsafe code, so no sanitizer is used.
export RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}/fuzz
cp ../Cargo.lock .
options=(--sanitizer none --codegen-units 16)
cargo fuzz build "${options[@]}"

mkdir -p corpus/{frames,spec,request}
cp seeds/request/* corpus/request
cp seeds/spec/* ../cli/src/demo/bookshop.yaml ../sidecar/tests/guarded/spec.yaml corpus/spec
pids=()
for target in frames spec request; do
  cargo fuzz run "${options[@]}" $target -- -max_total_time="${1:?usage: run.sh SECONDS}" -max_len=4096 -timeout=10 -verbosity=0 -print_final_stats=1 &
  pids+=($!)
done
status=0
for pid in "${pids[@]}"; do wait "$pid" || status=1; done
exit $status
