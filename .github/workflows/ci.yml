name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

# Both jobs run as root on Debian 12, where the project's scripts install whatever else they need.
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: node:20-bookworm
      # The tests make network namespaces.
      options: --privileged --init --shm-size=2g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: npm run vectors
      - run: npm test -- --all
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-results
          path: test-results
          if-no-files-found: ignore

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: node:20-bookworm
      options: --privileged --init --shm-size=2g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: npm run build
      - run: npm run arm64
      - name: Pack the tarball and both programs
        run: |
          mkdir artifacts
          npm pack --pack-destination artifacts
          pack() {
            tar --create --gzip --file "artifacts/skybridge-peer-linux-$1.tar.gz" \
              LICENSE-APACHE LICENSE-MIT NOTICE \
              --directory "$PWD/dist" THIRD-PARTY-NOTICES.txt \
              --directory "$PWD/$2" skybridge-peer
          }
          pack x64 target/release
          pack arm64 target/aarch64-unknown-linux-gnu/release
      - uses: actions/upload-artifact@v4
        with:
          name: skybridge
          path: artifacts
          if-no-files-found: error
