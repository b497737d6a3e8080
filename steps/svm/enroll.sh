#!/usr/bin/env bash
# Expand each recording (glds.scp, beside feats.scp), and train an SVM for each speaker against the background.
#
# Usage: steps/svm/enroll.sh [options] <svm-dir> <data-dir> <feats-dir> <models.ark>
allow_silent=false  # Go on if a speaker has no speech, as suits a cohort
. "$(dirname "$0")/../lib/step.sh"

svm=$1 data=$2 feats=$3 models=$4
"$steps/per_recording.sh" "$data" glds-expand "--config=$conf/glds.conf" "scp:$feats/feats.scp" "scp:$feats/glds.scp"
"$steps/per_model.sh" "$data" svm-train "--config=$conf/svm.conf" "--spk2utt=$data/spk2utt" \
  "--model2spk=$(if_there "$data/model2spk")" "--scale=$svm/squares.vec" "--background-utt2spk=$svm/utt2spk" \
  "--allow-silent=$allow_silent" "ark:$svm/background.ark" "scp:$feats/glds.scp" "ark:$models"
