#!/usr/bin/env bash
# Write an experiment's report.html, results and plots, unless they are current. The last system is the one that the
# report is about, and it is tested against the others.
#
# Usage: steps/report.sh [options] <exp-dir> <scores.txt>...
title="Speaker verification results"  # Title of the page
costs=  # Option file of the detection costs
. "$(dirname "$0")/lib/calibration.sh"

exp=$1 origin=$(< "$1/data/description") trials=$1/data/eval_test/trials
common=("--config=$(if_there "$conf/report.conf")" "--config=$costs" "--title=$title" "--exp=$exp"
  "--command=${VOXFUSE_COMMAND_LINE-}")
options=("${common[@]}" "--data=$origin")

refresh() { if $dry_run; then show "$@"; else "$utils/refresh_report.py" "$exp" "$@"; fi; }

if calibrated; then options+=(--calibrated "--unfamiliar=$(cat "$exp/scores/eval/unfamiliar" 2> /dev/null || true)"); fi
if trains_calibration; then options+=("--dev-trials=$exp/data/dev_test/trials" "--dev-scores=$exp/scores/dev"); fi
refresh make-report "${options[@]}" "$trials" "${@:2}" "$exp"
if calibrated && [ -d "$exp/data/reference" ]; then
  refresh make-report "${common[@]}" --calibrated \
    "--data=$origin Calibrated on the reference; a withheld ratio counts as 1." \
    "$trials" "$exp/referenced/ratios.txt" "$exp/referenced"
fi
