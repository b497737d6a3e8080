#!/usr/bin/env bash
# Adapt the UBM to each speaker, by MAP.
#
# Usage: steps/gmm/enroll.sh [options] <ubm> <data-dir> <feats.scp> <models.ark>
allow_silent=false  # Go on if a speaker has no speech, as suits a cohort
. "$(dirname "$0")/../lib/step.sh"

ubm=$1 data=$2 feats=$3 models=$4
"$steps/per_model.sh" "$data" map-adapt "--config=$conf/map.conf" "--spk2utt=$data/spk2utt" \
  "--allow-silent=$allow_silent" "$ubm" "scp:$feats" "ark:$models"
