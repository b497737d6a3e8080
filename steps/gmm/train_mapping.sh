#!/usr/bin/env bash
# Train feature mapping: a root GMM (root.mdl), and from it a model of each channel (channels.ark).
# In the data directory, the channels are the speakers.
#
# Usage: steps/gmm/train_mapping.sh [options] <data-dir> <feats.scp> <gmm-dir>
num_gauss=256  # Components of the root
. "$(dirname "$0")/../lib/step.sh"

data=$1 feats=$2 gmm=$3
"$steps/train_ubm.sh" --num-gauss "$num_gauss" "$data" "$feats" "$gmm/root.mdl"
"$steps/per_model.sh" "$data" map-adapt "--config=$conf/map_channels.conf" "--spk2utt=$data/spk2utt" \
  "$gmm/root.mdl" "scp:$feats" "ark:$gmm/channels.ark"
