#!/usr/bin/env bash
# Write an experiment's report.html, results and plots. The last system is tested against the others.
#
# Usage: steps/report.sh [options] <exp-dir> <scores.txt>...
title="Speaker verification results"  # Title of the page
costs=  # Option file of the detection costs
from=  # The earlier experiment that calibrated the scores, if any
. "$(dirname "$0")/lib/step.sh"

exp=$1 origin=$(< "$1/data/description") calibration=()
if [ -s "${VOXFUSE_OWN_FILES-}" ]; then
  origin+=" Files swapped in:"
  while IFS= read -r file; do origin+=" ${file#"$exp"/}"; done < <(LC_ALL=C sort -u "$VOXFUSE_OWN_FILES")
fi
[ ! -d "$exp/data/dev_test" ] || calibration=(--calibrated "--dev-trials=$exp/data/dev_test/trials" "--dev-scores=$exp/scores/dev")
[ -z "$from" ] || calibration=(--calibrated)
publish report make-report "--config=$costs" "--title=$title" "--data=$origin" ${calibration[@]+"${calibration[@]}"} \
  "--settings=$conf" "--command=${VOXFUSE_COMMAND_LINE-}" "$exp/data/eval_test/trials" "${@:2}" "$exp"
