#!/usr/bin/env bash
# From <feats-dir>/vectors.scp, make each speaker's compensated supervector (NAME.ark), and score the cohort against
# it (NAME_impostors.ark).
#
# Usage: steps/supervector/enroll.sh [options] <model-dir> <data-dir> <feats-dir> <NAME.ark>
. "$(dirname "$0")/../lib/step.sh"

model=$1 data=$2 feats=$3 models=$4
"$steps/per_model.sh" "$data" project-vectors "--mean=$model/mean.vec" "--nap=$model/nap.mat" --length-norm \
  "--spk2utt=$data/spk2utt" "scp:$feats/vectors.scp" "ark:$models"
"$steps/once.sh" score-impostors --method=cosine "ark:$models" "ark:$model/cohort.ark" \
  "ark:${models%.ark}_impostors.ark"
