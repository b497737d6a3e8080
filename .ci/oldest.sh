#!/usr/bin/env bash
# Run the demo and the download's tests on the oldest Python and the oldest dependencies that setup.cfg accepts.
# The system's Python is preferred, since a distribution keeps an early patch release: Debian 12 has 3.11.2.
#
# Usage: .ci/oldest.sh
set -euo pipefail
CDPATH='' cd "$(dirname "$0")/.."

# Prints the oldest Python's version, and then each dependency pinned to its lower bound.
oldest() {
  python3 - << 'END'
import configparser

setup = configparser.ConfigParser()
setup.read("setup.cfg")
print(setup["options"]["python_requires"].removeprefix(">="))
print(setup["options"]["install_requires"].strip().replace(">=", "=="))
END
}

pins=$(oldest)
version=$(head -n 1 <<< "$pins")
python=$(PATH=/usr/bin:$PATH command -v "python$version") || { echo "ERROR (oldest.sh) needs python$version" >&2 && exit 1; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tail -n +2 <<< "$pins" > "$scratch/requirements.txt"
"$python" -m venv --without-pip "$scratch/venv"
python3 -m pip --python "$scratch/venv/bin/python3" install --quiet --no-compile --only-binary=:all: \
  --requirement "$scratch/requirements.txt" pytest hypothesis

# With VOXFUSE_ROOT set, path.sh leaves this environment as it is.
root=$(pwd -P)
export PATH=$root/bin:$scratch/venv/bin:$PATH PYTHONPATH=$root/src VOXFUSE_ROOT=$root
unset PYTHONDONTWRITEBYTECODE # pip compiled nothing, so that only what is imported is compiled, and once.
python3 --version
python3 -m pytest --quiet tests/recipes/test_download.py
egs/demo/run.sh --speakers 4 --exp "$scratch/exp"
