# shellcheck shell=bash disable=SC2034,SC2154
# What recipes, enroll.sh and verify.sh all do with a system. A system is a file in steps/systems, which sets
#   parts    its scorers. Each is a file in steps/parts with these functions:
#              PART_sets prints the training sets that it needs features for
#              PART_features <set>
#              PART_train
#              PART_enroll <set>
#              PART_score <enroll-dir> <models-dir> <test-set> <scores-dir>
#   finals   the names of its score files; the last is the one that verify.sh answers with
#   main_front_end  whose speech decisions give the seconds of speech
# It may set last_final_parts, finals_without_development, needs_background and
# trains_on_enrolment, and may define `inputs_of FINAL`, `uses_durations FINAL` and `combine DIR`.
#
# Trained files are read from $exp. A data set's lists are under $data, and what is made from it goes under $out.

needs_background=true trains_on_enrolment=false
inputs_of() { echo "$1"; }
uses_durations() { false; }
combine() { :; }

load_system() {
  conf=$exp/conf model=$exp/model
  # shellcheck source=/dev/null
  . "$steps/systems/$1.sh"
}

# The data set that serves a training role.
role() { if [ -d "$exp/data/$1" ]; then echo "$1"; else echo background; fi; }

# front_end <tool> <name> <set> [more-options-file]
# Makes $out/feats/NAME/SET/{raw,vad,feats}.scp, by conf/NAME.conf, NAME_vad.conf and NAME_process.conf.
front_end() {
  local set=$data/$3 dir=$out/feats/$2/$3
  [ "$3" != augmented ] || set=$exp/augmented
  "$steps/per_recording.sh" "$set" "$1" "--config=$conf/$2.conf" ${4:+"--config=$4"} \
    "scp:$set/wav.scp" "scp:$dir/raw.scp"
  "$steps/per_recording.sh" "$set" detect-speech "--config=$conf/$2_vad.conf" "scp:$dir/raw.scp" "scp:$dir/vad.scp"
  "$steps/per_recording.sh" "$set" process-feats "--config=$conf/$2_process.conf" "--vad=scp:$dir/vad.scp" \
    "scp:$dir/raw.scp" "scp:$dir/feats.scp"
}

# measure_speech <set> <file> [option]: the seconds of speech, by the front end that the system names.
measure_speech() {
  local shift_option
  shift_option=$(sed -n 's/^ *\(--frame[-_]shift *= *[0-9.]*\).*/\1/p' "$conf/$main_front_end.conf" | tail -n 1)
  "$steps/once.sh" --here true measure-speech ${shift_option:+"$shift_option"} "${@:3}" \
    "scp:$out/feats/$main_front_end/$1/vad.scp" "$2"
}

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

# fingerprint <file or folder>...: one line that changes with any of these under $exp.
fingerprint() {
  (cd "$exp" && { find "$@" \( -name work -o -name log \) -prune -o -type f -print 2> /dev/null || true; } |
    LC_ALL=C sort | tr '\n' '\0' | xargs -0 cksum /dev/null | cksum)
}

# All that enrolment and raw scores depend on.
trained_fingerprint() {
  fingerprint conf model data/{background,svm_background,channels,cohort,svm_cohort}/{utt2spk,spk2gender,utt2channel}
}
