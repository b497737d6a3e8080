# shellcheck shell=bash disable=SC2154
# From a system's raw scores to its final ones: training, borrowing and applying fusion and calibration.

# fusion_inputs <final> <scores-dir>: sets $fusion_arguments for fuse and train-fusion.
fusion_inputs() {
  local input
  fusion_arguments=()
  if uses_durations "$1"; then
    fusion_arguments+=("--model-seconds=$model_seconds" "--test-seconds=$test_seconds")
  fi
  for input in $(inputs_of "$1"); do fusion_arguments+=("$2/raw/$input.txt"); done
}

# final_scores <final> <scores-dir>: likelihood ratios if the system is calibrated, or else its inputs' mean.
final_scores() {
  local fusion=
  ! $calibrated || fusion=$exp/fusion/$1.mdl
  fusion_inputs "$1" "$2"
  "$steps/once.sh" --here true fuse "--model=$fusion" "${fusion_arguments[@]}" "$2/$1.txt"
}

keep() { "$steps/once.sh" --here true cp "$1" "$exp/fusion/$2"; }

train_fusion() {
  local training=("$steps/once.sh" --here true train-fusion "--config=$(if_there "$conf/train_$1.conf")")
  fusion_inputs "$1" "$scores"
  "${training[@]}" "$data/dev_test/trials" "${fusion_arguments[@]}" "$exp/fusion/$1.mdl"
  "${training[@]}" --cross-validate "--model2spk=$(if_there "$data/dev_enroll/model2spk")" \
    "--utt2spk=$data/dev_test/utt2spk" "$data/dev_test/trials" "${fusion_arguments[@]}" "$scores/$1.txt"
}

train_fusions() {
  use_split dev
  # shellcheck disable=SC2086  # Names have no spaces.
  in_lanes 2 train_fusion $finals
  keep "$model_seconds" model_seconds
  keep "$test_seconds" test_seconds
  keep "$data/dev_people" people
}

fuse_and_calibrate() {
  local final file
  if [ -n "$fusion_from" ]; then
    [ "$(fingerprint conf model/rate.conf)" = "$(exp=$fusion_from fingerprint conf model/rate.conf)" ] ||
      die "--fusion-from: $fusion_from has other settings in conf/ or another sample rate, so its scores differ in kind"
    for final in $finals; do keep "$fusion_from/fusion/$final.mdl" "$final.mdl"; done
    for file in model_seconds test_seconds people; do keep "$fusion_from/fusion/$file" "$file"; done
  elif $calibrated; then
    train_fusions
  else
    say "There is no development set, so the scores stay uncalibrated and nothing is trained to fuse them"
  fi
  use_split eval
  for final in $finals; do final_scores "$final" "$scores"; done
}
