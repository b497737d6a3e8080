#!/usr/bin/env bash
# From <feats-dir>/vectors.scp, make each speaker's model: the mean of its normalised embeddings.
#
# Usage: steps/embedding/enroll.sh [options] <data-dir> <feats-dir> <models.ark>
transform=  # The back end, from steps/embedding/train.sh
. "$(dirname "$0")/../lib/step.sh"

data=$1 feats=$2 models=$3
"$steps/per_model.sh" "$data" project-vectors ${transform:+"--transform=$transform"} --length-norm \
  "--spk2utt=$data/spk2utt" "scp:$feats/vectors.scp" "ark:$models"
