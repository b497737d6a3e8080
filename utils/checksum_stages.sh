#!/usr/bin/env bash
# Print a checksum of each script that decides a score: the parts, the systems, and every script that they name.
# steps/stock.txt holds those of the scripts as they are shipped, so any other line is the user's own change.
#
# Usage: utils/checksum_stages.sh <recipe-dir>
set -euo pipefail
CDPATH='' cd "$1"
scripts=(steps/parts/*.sh steps/systems/*.sh steps/lib/system.sh steps/lib/fusion.sh)
{
  printf '%s\n' "${scripts[@]}"
  cat "${scripts[@]}" | grep -v '^ *#' | grep -E -o '(local|utils|steps)/[A-Za-z0-9_./-]+'
} | LC_ALL=C sort -u | while IFS= read -r script; do
  [[ ! -f $script || $script == steps/stock.txt ]] || printf '%s\0' "$script"
done | xargs -0 cksum
