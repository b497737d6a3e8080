#!/usr/bin/env bash
# Join files end to end. Like the tools, it takes its output last.
#
# Usage: utils/concatenate.sh <file>... <output>
set -euo pipefail
cat "${@:1:$#-1}" > "${!#}"
