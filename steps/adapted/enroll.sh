#!/usr/bin/env bash
# Enrol the speakers of each gender G, as <models-dir>/G/<name>.ark. MMI-MAP and A-GMMs train a speaker's MAP
# model against the other speakers.
#
# Usage: steps/adapted/enroll.sh [options] <model-dir> <genders-dir> <feats.scp> <models-dir> <name>
method=map  # map, mmi or agmm
config=  # Options for the method's tool
option=  # One more, which wins, such as --relevance=10
start=map-base  # With mmi or agmm: the name of the MAP models
. "$(dirname "$0")/../lib/step.sh"

model=$1 genders=$2 feats=$3 models=$4 name=$5 settings=("--config=$config" ${option:+"$option"})
for data in "$genders"/*; do
  trained=$model/${data##*/} out=$models/${data##*/}
  against_others=("--only=$data/spk2utt" "--utt2spk=$data/utt2spk" "--model2spk=$(if_there "$data/model2spk")"
    "$trained/ubm.mdl" "ark:$out/$start.ark")
  case $method in
    map) command=(map-adapt "${settings[@]}" "--spk2utt=$data/spk2utt" "$trained/ubm.mdl") ;;
    mmi) command=(mmi-adapt "${settings[@]}" "${against_others[@]}") ;;
    agmm) command=(agmm-train "${settings[@]}" "--impostors=ark:$trained/impostors.ark"
      "--impostor-utt2spk=$trained/impostor_utt2spk" "${against_others[@]}") ;;
    *) die "--method: expected map, mmi or agmm, got '$method'" ;;
  esac
  "$steps/per_model.sh" "$data" "${command[@]}" "scp:$feats" "ark:$out/$name.ark"
done
