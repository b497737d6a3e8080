#!/usr/bin/env bash
# Train the back end of a background's embeddings, <model-dir>/wccn.mat. With --fusion-from it is that run's, since
# the fusion holds only for cosines of the same scale.
#
# Usage: steps/embedding/train.sh [options] <data-dir> <feats-dir> <model-dir>
. "$(dirname "$0")/../lib/calibration.sh"

data=$1 feats=$2 model=$3
if [ -n "$fusion_from" ]; then
  "$steps/once.sh" --here true cp "$fusion_from/model/${model##*/}/wccn.mat" "$model/wccn.mat"
else
  "$steps/once.sh" train-wccn "--config=$conf/wccn.conf" "scp:$feats/vectors.scp" "$data/utt2spk" "$model/wccn.mat"
fi
