#!/usr/bin/env bash
# From the supervectors of a background that steps/augment.sh made: their mean, a soft NAP and an S-norm cohort.
#
# Usage: steps/supervector/train.sh [options] <augmented-dir> <feats-dir> <model-dir>
. "$(dirname "$0")/../lib/step.sh"

data=$1 feats=$2 model=$3
"$steps/once.sh" average-vectors "scp:$feats/vectors.scp" "$model/mean.vec"
"$steps/once.sh" train-nap "--config=$conf/nap.conf" "scp:$feats/vectors.scp" "$data/utt2spk" "$model/nap.mat"
"$steps/once.sh" project-vectors "--mean=$model/mean.vec" "--nap=$model/nap.mat" --length-norm --allow-silent \
  --compress=one-byte "--spk2utt=$data/plan/cohort" "scp:$feats/vectors.scp" "ark:$model/cohort.ark"
