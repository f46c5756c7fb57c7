name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, arch: amd64 }
          - { runner: ubuntu-24.04-arm, arch: arm64 }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: make test
      - run: scripts/dist.sh "${GITHUB_REF_NAME#v}" --binary-only
      - uses: docker/login-action@v3
        with: { registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}" }
      - name: Build and push this architecture's image
        env: { ARCH: "${{ matrix.arch }}" }
        run: |
          export IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$ARCH"
          make image
          docker push "$IMAGE"
      - uses: actions/upload-artifact@v4
        with: { name: "binary-${{ matrix.arch }}", path: target/dist/*.tar.gz }

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      attestations: write
      contents: write
      id-token: write
      packages: write
    steps:
      - uses: actions/checkout@v5
      - uses: anchore/sbom-action@v0
        with: { file: Cargo.lock, output-file: codemode.spdx.json, upload-artifact: false, upload-release-assets: false }
      - uses: actions/download-artifact@v4
        with: { pattern: binary-*, path: dist, merge-multiple: true }
      - uses: docker/login-action@v3
        with: { registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}" }
      - uses: azure/setup-helm@v4
      - name: Publish the image for both architectures, and a chart that names its digest
        run: |
          export VERSION="${GITHUB_REF_NAME#v}" REPOSITORY="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker buildx imagetools create --tag "$REPOSITORY:$VERSION" "$REPOSITORY:$VERSION"-{amd64,arm64}
          DIGEST=$(docker buildx imagetools inspect "$REPOSITORY:$VERSION" --format '{{json .Manifest}}' | jq -r .digest) \
            yq -i '.image.repository = strenv(REPOSITORY) | .image.tag = strenv(VERSION) | .image.digest = strenv(DIGEST)' charts/codemode/values.yaml
          helm package charts/codemode --version "$VERSION" --app-version "$VERSION" --destination dist
          helm push "dist/codemode-$VERSION.tgz" "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
          helm template codemode charts/codemode --namespace codemode-system >dist/codemode.yaml
          mv codemode.spdx.json dist
      - uses: actions/attest-build-provenance@v3
        with: { subject-path: dist/* }
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/*
        env: { GH_TOKEN: "${{ github.token }}" }
