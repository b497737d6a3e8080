#!/usr/bin/env bash
# For each gender G of an enrolment: train a UBM on it (G/ubm.mdl), and keep the A-GMMs' impostors (G/impostors.ark),
# which every later enrolment needs. Both sets are read as <by-gender-dir>/SET/G and <feats-dir>/SET.
#
# Usage: steps/adapted/train.sh [options] <enroll-dir> <impostor-dir> <by-gender-dir> <feats-dir> <model-dir>
num_gauss=128  # Components of each UBM
. "$(dirname "$0")/../lib/step.sh"

enroll=${1##*/} impostors=${2##*/} impostor_dir=$2 by_gender=$3 feats=$4 model=$5
for data in "$by_gender/$enroll"/*; do
  gender=${data##*/}
  "$steps/train_ubm.sh" --num-gauss "$num_gauss" "$data" "$feats/$enroll/feats.scp" "$model/$gender/ubm.mdl"
  "$steps/per_recording.sh" "$by_gender/$impostors/$gender" copy-table \
    "scp:$feats/$impostors/feats.scp" "ark:$model/$gender/impostors.ark"
  "$steps/once.sh" --here true cp "$impostor_dir/utt2person" "$model/$gender/impostor_utt2spk"
done
