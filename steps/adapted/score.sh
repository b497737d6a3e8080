#!/usr/bin/env bash
# Score the trials in <genders-dir>/G with <models-dir>/G/<name>.ark, and join the genders' scores.
#
# Usage: steps/adapted/score.sh [options] <model-dir> <enroll-dir> <genders-dir> <models-dir> <name> <feats.scp> <out>
method=gmm  # gmm or agmm
composite_scale=  # Score against the composite of the enrolled models, at this acoustic scale
. "$(dirname "$0")/../lib/step.sh"

model=$1 enroll=$2 genders=$3 models=$4 name=$5 feats=$6 output=$7 parts=()
for test in "$genders"/*; do
  gender=${test##*/}
  part=${output%/*}/$gender/${output##*/}
  "$steps/score.sh" --method "$method" --composite-scale "$composite_scale" --ubm "$model/$gender/ubm.mdl" \
    "$enroll" "$test" "$models/$gender/$name.ark" "$feats" "$part"
  parts+=("$part")
done
"$steps/once.sh" --here true "$utils/concatenate.sh" "${parts[@]}" "$output"
