#!/usr/bin/env bash
# Fuse and calibrate raw scores into likelihood ratios. The model, fusion/NAME.mdl, is trained on the files of the
# same names in scores/dev/raw, and scores/dev/NAME.txt is cross-validated. With no development set, one input
# is passed on as it is, and several give nothing.
#
# Usage: steps/calibrate.sh [options] <exp-dir> <raw-scores.txt>... <NAME.txt>
#  e.g.: steps/calibrate.sh exp exp/scores/eval/raw/{gmm,svm}.txt exp/scores/eval/both.txt
config=  # Options for train-fusion
durations=false  # Add terms for the seconds of speech on each side
. "$(dirname "$0")/lib/calibration.sh"

exp=$1 inputs=("${@:2:$#-2}") output=${!#}
name=$(basename "$output" .txt) dev=$exp/data/dev development=()
fusion=$exp/fusion/$name.mdl dev_output=$exp/scores/dev/$name.txt
for input in "${inputs[@]}"; do development+=("$exp/scores/dev/raw/${input##*/}"); done
if $durations; then
  development=("--model-seconds=$exp/seconds/dev_enroll" "--test-seconds=$exp/seconds/dev_test" "${development[@]}")
  inputs=("--model-seconds=$exp/seconds/eval_enroll" "--test-seconds=$exp/seconds/eval_test" "${inputs[@]}")
fi

# An earlier run on other data may have made scores that this one does not.
set_aside() {
  local aside=$1.outdated
  while [ -e "$aside" ]; do aside+='~'; done
  [ ! -f "$1" ] || run_or_show mv "$1" "$aside"
}

if [ -n "$fusion_from" ]; then
  "$steps/once.sh" --here true cp "$fusion_from/fusion/$name.mdl" "$fusion"
  set_aside "$dev_output"
elif trains_calibration; then
  "$steps/once.sh" --here true train-fusion "--config=$config" "${dev}_test/trials" "${development[@]}" "$fusion"
  "$steps/once.sh" --here true train-fusion "--config=$config" --cross-validate "--utt2spk=${dev}_test/utt2spk" \
    "--model2spk=$(if_there "${dev}_enroll/model2spk")" "${dev}_test/trials" "${development[@]}" "$dev_output"
else
  fusion=
  set_aside "$dev_output"
  [ ${#inputs[@]} -eq 1 ] || { set_aside "$output" && exit 0; }
fi
"$steps/once.sh" --here true fuse "--model=$fusion" "${inputs[@]}" "$output"
