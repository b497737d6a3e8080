#!/usr/bin/env bash
# Expand each test (glds.scp, beside feats.scp), and score its trials with the SVMs.
#
# Usage: steps/svm/score.sh [options] <enroll-dir> <test-dir> <models.ark> <feats-dir> <scores.txt>
cohort=  # Archive of cohort SVMs, for T-norm
cohort_data=  # The cohort's data directory, for its genders
. "$(dirname "$0")/../lib/step.sh"

enroll=$1 test=$2 models=$3 feats=$4 output=$5
"$steps/per_recording.sh" "$test" glds-expand "--config=$conf/glds.conf" "scp:$feats/feats.scp" "scp:$feats/glds.scp"
"$steps/score.sh" --method linear --cohort "$cohort" --cohort-data "$cohort_data" \
  "$enroll" "$test" "$models" "$feats/glds.scp" "$output"
