#!/usr/bin/env bash
# Run the tests. The first time, it makes the virtual environment.
#
# Usage: tests/run.sh [--all] [pytest's arguments]
# --all adds the tests that are marked as slow, and gives property tests four times as many examples.
set -euo pipefail
CDPATH='' cd "$(dirname "$0")/.."
markers="not slow"
if [ "${1-}" = --all ]; then
  markers=""
  shift
fi
utils/install.sh test
# shellcheck source=path.sh
. ./path.sh
workers=$(($(getconf _NPROCESSORS_ONLN) + 1))
exec python3 -m pytest -m "$markers" --numprocesses="$workers" --maxprocesses=9 --dist=loadgroup "$@"
