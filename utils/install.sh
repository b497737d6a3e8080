#!/usr/bin/env bash
# Make the virtual environment .venv in this checkout, and install what voxfuse needs into it.
# It does nothing if that is done already and setup.cfg has not changed since.
#
# Usage: utils/install.sh [extras, such as test,lint]
set -euo pipefail
CDPATH='' cd "$(dirname "$0")/.."
extras=${1-} stamps=() current=true
for extra in base ${extras//,/ }; do
  stamps+=(".venv/installed-$extra")
  cmp -s setup.cfg ".venv/installed-$extra" || current=false
done
! $current || exit 0

if [ ! -x .venv/bin/pip ]; then
  for python in python3 python3.13 python3.12 python3.11 ""; do
    if [ -z "$python" ]; then
      echo "ERROR (install.sh) voxfuse needs Python 3.11 or later, and none is on PATH" >&2
      exit 1
    fi
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null; then break; fi
  done
  "$python" -m venv .venv
fi
echo "Installing into $PWD/.venv" >&2
.venv/bin/python3 -m pip install --quiet --editable ".${1:+[$1]}" >&2
for stamp in "${stamps[@]}"; do cp setup.cfg "$stamp"; done
