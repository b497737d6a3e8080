#!/usr/bin/env bash
# Make each test's compensated supervector, and score its trials by cosine, with adaptive S-norm.
#
# Usage: steps/supervector/score.sh [options] <model-dir> <enroll-dir> <test-dir> <models.ark> <feats-dir> <scores.txt>
. "$(dirname "$0")/../lib/step.sh"

model=$1 enroll=$2 test=$3 models=$4 feats=$5 output=$6
"$steps/per_recording.sh" "$test" make-supervectors "--config=$conf/supervector.conf" "$model/ubm.mdl" \
  "scp:$feats/feats.scp" "scp:$feats/vectors.scp"
"$steps/per_recording.sh" "$test" project-vectors "--mean=$model/mean.vec" "--nap=$model/nap.mat" --length-norm \
  "scp:$feats/vectors.scp" "scp:$feats/projected.scp"
"$steps/score.sh" --method cosine --cohort "$model/cohort.ark" --impostor-scores "${models%.ark}_impostors.ark" \
  --norm-config "$conf/snorm.conf" "$enroll" "$test" "$models" "$feats/projected.scp" "$output"
