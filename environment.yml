# The tools that the scripts install from conda-forge where there is micromamba, mamba or conda.
name: skybridge
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint=1.7.12
  - binaryen=121
  - cargo-deny=0.19.0
  - nodejs=24.16.0
  - rust=1.94.0
  - rust-std-aarch64-unknown-linux-gnu=1.94.0
  - rust-std-wasm32-unknown-unknown=1.94.0
