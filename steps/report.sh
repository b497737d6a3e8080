#!/usr/bin/env bash
# Write an experiment's report.html, results and plots. The last system is tested against the others.
#
# Usage: steps/report.sh [options] <exp-dir> <scores.txt>...
title="Speaker verification results"  # Title of the page
costs=  # Option file of the detection costs
. "$(dirname "$0")/lib/calibration.sh"

exp=$1 origin=$(< "$1/data/description") options=("--config=$costs" "--title=$title" "--settings=$conf")
if [ -s "${VOXFUSE_OWN_FILES-}" ]; then
  origin+=" Files swapped in:"
  while IFS= read -r file; do origin+=" ${file#"$exp"/}"; done < <(LC_ALL=C sort -u "$VOXFUSE_OWN_FILES")
fi
if calibrated; then options+=(--calibrated "--unfamiliar=$(cat "$exp/scores/eval/unfamiliar" 2> /dev/null || true)"); fi
if trains_calibration; then options+=("--dev-trials=$exp/data/dev_test/trials" "--dev-scores=$exp/scores/dev"); fi
publish report make-report "${options[@]}" "--data=$origin" "--command=${VOXFUSE_COMMAND_LINE-}" \
  "$exp/data/eval_test/trials" "${@:2}" "$exp"
if calibrated && [ -d "$exp/data/reference" ]; then
  publish report make-report "--config=$costs" "--title=$title" --calibrated \
    "--data=$origin Calibrated on the reference; a withheld ratio counts as 1." \
    "$exp/data/eval_test/trials" "$exp/referenced/ratios.txt" "$exp/referenced"
fi
