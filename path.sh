# shellcheck shell=bash
# Source this to put voxfuse's tools on PATH. The first time, it makes the virtual environment, unless the
# python3 on PATH already has what voxfuse needs.
voxfuse_root=$(CDPATH='' cd -P "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)
if [ "${VOXFUSE_ROOT-}" != "$voxfuse_root" ]; then
  if [ -d "$voxfuse_root/.venv" ] || ! python3 -c '
import importlib.util, sys
needed = "av kaldiio matplotlib numba scipy soundfile threadpoolctl tqdm".split()
sys.exit(sys.version_info < (3, 11) or not all(map(importlib.util.find_spec, needed)))' 2> /dev/null; then
    "$voxfuse_root/utils/install.sh" || return
    PATH=$voxfuse_root/.venv/bin:$PATH
  fi
  # Hundreds of short processes follow. Byte-compile the library as an installer would, and name Python by its
  # own folder, since a version manager's shim can take longer to start than a tool takes to run.
  PATH=$voxfuse_root/bin:$(python3 -c '
import compileall, os, sys
compileall.compile_dir(sys.argv[1], quiet=2) if os.access(sys.argv[1], os.W_OK) else None
print(os.path.dirname(sys.executable))' "$voxfuse_root/src"):$PATH
  export PATH PYTHONPATH=$voxfuse_root/src${PYTHONPATH:+:$PYTHONPATH} VOXFUSE_ROOT=$voxfuse_root
fi
