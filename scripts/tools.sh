#!/usr/bin/env bash
# Installs what the targets beyond `make demo` and `make test` need, into $TOOLS and tests/node_modules.
# Needs micromamba. Debian packages are installed only when this runs as root.
set -euo pipefail
cd "$(dirname "$0")/.."

debs=(shellcheck prometheus ca-certificates openssl)
conda=(nodejs=22 python=3.12 pip kubernetes-helm=4.2.0 kubernetes-client=1.34.3 actionlint cargo-deny ruff traefik kubernetes-kind)

if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "${debs[@]}" 2>/dev/null | grep -cx installed) != "${#debs[@]}" ]]; then
  ((EUID == 0)) || { echo "Install these first: sudo apt-get install ${debs[*]}" >&2; exit 1; }
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${debs[@]}"
fi

wanted="${conda[*]} $(cat tests/clients/requirements.txt)"
if [[ $(cat "${TOOLS:?}/installed" 2>/dev/null) != "$wanted" ]]; then
  command -v micromamba >/dev/null || { echo "Install micromamba first: https://mamba.readthedocs.io" >&2; exit 1; }
  rm -rf "$TOOLS"
  micromamba create -q -y -p "$TOOLS" -c conda-forge "${conda[@]}"
  "$TOOLS/bin/python" -m pip install -q --root-user-action=ignore -r tests/clients/requirements.txt
  echo "$wanted" >"$TOOLS/installed"
fi

if ! cmp -s tests/package-lock.json tests/node_modules/.installed; then
  (cd tests && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  cp tests/package-lock.json tests/node_modules/.installed
fi
