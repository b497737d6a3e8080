#!/usr/bin/env bash
# Run the tests. The first time, it makes the virtual environment. Arguments go to pytest.
set -euo pipefail
CDPATH='' cd "$(dirname "$0")/.."
utils/install.sh test
# shellcheck source=path.sh
. ./path.sh
exec python3 -m pytest --numprocesses="$(($(getconf _NPROCESSORS_ONLN) + 1))" --maxprocesses=9 --dist=loadgroup "$@"
