#!/usr/bin/env bash
# Expand the SVM's background (background.ark), and train a leave-one-out T-norm cohort (cohort.ark) of the speakers
# in a part of that background. It reads <svm-dir>/squares.vec, which steps/svm/scale.sh makes.
#
# Usage: steps/svm/train.sh [options] <background-dir> <cohort-dir> <feats.scp> <svm-dir>
. "$(dirname "$0")/../lib/step.sh"

background=$1 cohort=$2 feats=$3 svm=$4
"$steps/per_recording.sh" "$background" glds-expand "--config=$conf/glds.conf" "scp:$feats" "ark:$svm/background.ark"
"$steps/once.sh" --here true cp "$background/utt2spk" "$svm/utt2spk"
# background.ark is given twice: as the impostors, and as the table that holds the cohort's own recordings.
"$steps/per_model.sh" "$cohort" svm-train "--config=$conf/svm.conf" "--spk2utt=$cohort/spk2utt" --allow-silent \
  "--model2spk=$(if_there "$cohort/model2spk")" "--scale=$svm/squares.vec" "--background-utt2spk=$svm/utt2spk" \
  "ark:$svm/background.ark" "ark:$svm/background.ark" "ark:$svm/cohort.ark"
