#!/usr/bin/env bash
# Runs the suite on a throwaway cluster: kind where Docker has an engine, else tests/cluster. It never reads the user's
# kubeconfig. The tests run in the node's network namespace, from where they reach Services and pods reach their mocks.
# Usage: run.sh [TEST_FILE...]
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
export KUBECONFIG=$work/kubeconfig
files=("${@:-tests/e2e/*.test.mjs}")
suite=(node --test --test-concurrency=1 --test-reporter=spec "${files[@]}")

if docker info >/dev/null 2>&1; then
  name=codemode-e2e-$$
  trap 'kind delete cluster --name "$name"; rm -rf "$work"' EXIT
  make image
  kind create cluster --name "$name" --wait 120s
  kind load image-archive --name "$name" target/codemode-image.tar
  kubectl config set-cluster "kind-$name" --server https://127.0.0.1:6443
  node_pid=$(docker inspect --format '{{.State.Pid}}' "$name-control-plane")
  sudo nsenter --net --target "$node_pid" env PATH="$PATH" KUBECONFIG="$KUBECONFIG" \
    CONTAINERD_ADDRESS="/proc/$node_pid/root/run/containerd/containerd.sock" CONTAINERD_NAMESPACE=k8s.io "${suite[@]}"
else
  export CLUSTER_DIR=$work CLUSTER_TOOLS=${CLUSTER_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/codemode/cluster/tools}
  cluster=tests/cluster/cluster.sh
  trap '$cluster down; rm -rf "$work"' EXIT
  $cluster install
  make image
  $cluster up
  $cluster load target/codemode-image.tar
  $cluster exec "${suite[@]}"
fi
