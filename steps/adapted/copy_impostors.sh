#!/usr/bin/env bash
# Keep the A-GMMs' impostors beside one gender's UBM: their features, and who each of them is.
#
# Usage: steps/adapted/copy_impostors.sh [options] <data-dir> <utt2person> <feats.scp> <model-dir>
. "$(dirname "$0")/../lib/step.sh"

data=$1 people=$2 feats=$3 trained=$4
"$steps/per_recording.sh" "$data" copy-table "scp:$feats" "ark:$trained/impostors.ark"
"$steps/once.sh" --here true cp "$people" "$trained/impostor_utt2spk"
