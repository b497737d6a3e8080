#!/usr/bin/env bash
# Make the virtual environment .venv in this checkout, and install what voxfuse needs into it.
# It does nothing if that is done already and setup.cfg has not changed since.
#
# Usage: utils/install.sh [extras, such as test,lint]
set -euo pipefail
cd "$(dirname "$0")/.."
stamp=.venv/installed${1:+-$1}
if cmp -s setup.cfg "$stamp"; then exit 0; fi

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
cp setup.cfg .venv/installed
cp setup.cfg "$stamp"
