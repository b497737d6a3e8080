#!/usr/bin/env bash
# Learn what a trained system has grounds to say: its development set's conditions, and bounded ratios for speech of
# any length (fusion/grounds.ark). Then see whether the evaluation is in those conditions (scores/eval/unfamiliar).
# If there is a data/reference, calibrate the evaluation on that too (referenced/ratios.txt).
#
# Usage: steps/learn_conditions.sh [options] <exp-dir>
. "$(dirname "$0")/lib/calibration.sh"

exp=$1 data=$1/data manifest=$1/manifest.json grounds=$1/fusion/grounds.ark
calibrated || exit 0
if [ -n "$fusion_from" ]; then
  "$steps/once.sh" --here true "$utils/learn_grounds.py" "--borrow=$fusion_from/fusion/grounds.ark" "$manifest" "$grounds"
else
  # Each process holds the system, and a cluster's job has memory for one.
  if [ "$cmd" = utils/run.py ]; then processes=$((nj < 4 ? nj : 4)); else processes=1; fi
  "$steps/once.sh" --threads "$processes" "$utils/learn_grounds.py" --nj=THREADS "--known=$data/dev_enroll" \
    "--questioned=$data/dev_test" "$manifest" "$grounds"
fi
"$steps/once.sh" "$utils/check_conditions.py" "$grounds" "$exp"/speech/eval_{enroll,test}/{audio,speech}.scp \
  "$exp/scores/eval/unfamiliar"
if [ -d "$data/reference" ]; then
  "$steps/once.sh" "$utils/score_with_reference.py" "$grounds" "$data"/{eval_enroll,eval_test,reference} \
    "$exp/referenced/ratios.txt"
fi
