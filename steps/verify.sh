#!/usr/bin/env bash
# Compare new audio with enrolled speakers, and print a table with a likelihood ratio for each trial.
# The audio is plain files or one data directory. Every model meets every recording, unless there are trials.
#
# Usage: steps/verify.sh [options] <exp-dir> <enrolled-dir> <audio>...
#  e.g.: steps/verify.sh exp/nfi_tno enrolled questioned.wav > result.tsv
# See also: steps/enroll.sh
trials=  # File of trials; by default the data directory's, if it has one
out=  # Folder to keep the features, logs and scores in; a cluster's --cmd needs one on a shared disk
# shellcheck source=steps/lib/trained.sh
. "$(dirname "$0")/lib/trained.sh"

open_experiment "$1"
enrolled=$(absolute "$2")
check_path "$enrolled"
[ -f "$enrolled/identity" ] || die "$2 is not a finished result of steps/enroll.sh"
[ "$(< "$enrolled/identity")" = "$identity" ] || die "$2 was enrolled with another system than $1; enrol it again"
if [ -z "$out" ]; then
  out=$(mktemp -d "${TMPDIR:-/tmp}/voxfuse.XXXXXXXX")
  trap '[ $? -eq 0 ] || say "The logs were temporary; --out DIR keeps them"; rm -rf "$out"' EXIT
fi
claim_own_folder "$out" verification
"$utils/prepare_calls.py" "--enrolled=$enrolled/data/enroll" "--trials=$trials" "--channel=$channel" -- "${@:3}" "$data/test"

model_seconds=$enrolled/seconds test_seconds=$out/seconds
score() {
  "$1_features" test
  "$1_score" "$enrolled/data/enroll" "$enrolled/models/enroll" test "$out/raw"
}
find_speech test
all_parts score "$nj"
measure_speech test "$test_seconds"
combine "$out/raw"
final_scores "$final" "$out"
calibration=
! $calibrated || calibration=$exp/fusion
"$utils/print_verdicts.py" "--calibration=$calibration" "--model-seconds=$model_seconds" "--test-seconds=$test_seconds" \
  "$out/$final.txt"
