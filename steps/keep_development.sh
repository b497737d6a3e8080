#!/usr/bin/env bash
# Keep in <exp-dir>/fusion what the calibration rests on: the development set's people and their seconds of speech.
#
# Usage: steps/keep_development.sh [options] <exp-dir> <raw-scores.txt>...
from=  # Take them from this earlier experiment, which must have made these raw scores in the same way
. "$(dirname "$0")/lib/step.sh"

exp=$1
keep() { "$steps/once.sh" --here true cp "$1" "$exp/fusion/$2"; }
if [ -n "$from" ]; then
  run_or_show "$utils/check_fusion_from.py" "$from" "$@"
  for file in model_seconds test_seconds people; do keep "$from/fusion/$file" "$file"; done
elif [ -d "$exp/data/dev_test" ]; then
  keep "$exp/seconds/dev_enroll" model_seconds
  keep "$exp/seconds/dev_test" test_seconds
  keep "$exp/data/dev_people" people
else
  say "There is no development set, so the scores stay uncalibrated and nothing is trained to fuse them"
fi
