#!/usr/bin/env bash
# Install Kaldi's binaries from conda-forge into .cache/kaldi, where the tests and benchmarks look for them.
set -euo pipefail
CDPATH='' cd "$(dirname "$0")/.."
[ ! -e .cache/kaldi/installed ] || exit 0
if ! command -v micromamba > /dev/null; then
  echo "ERROR (install_kaldi.sh) this needs micromamba on PATH" >&2
  exit 1
fi
rm -rf .cache/kaldi
micromamba create --quiet --yes --prefix "$PWD/.cache/kaldi" --channel conda-forge 'kaldi=5.5.1172=cpu*'
touch .cache/kaldi/installed
