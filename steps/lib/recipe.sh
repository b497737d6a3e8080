# shellcheck shell=bash disable=SC2154
# Sourced by each run.sh: the options that all recipes take, and the stages that they share.
exp=  # Folder for everything that the run writes; by default exp/ beside run.sh
stage=  # Redo this stage and all after it, even if they are current
stop_stage=99  # Stop after this stage
conf_dir=  # Folder of option files; by default conf/
fusion_from=  # Take fusion and calibration from this earlier --exp, instead of a development set
allow_overlap=false  # Go on if an evaluated person is also in a training role
option_files+=("${BASH_SOURCE[0]}")

# shellcheck source=/dev/null
. "$(dirname "$0")/cmd.sh"
command_line="$0 $*"
# shellcheck source=steps/lib/base.sh
. "${BASH_SOURCE[0]%/*}/base.sh"
# shellcheck source=steps/lib/system.sh
. "$steps/lib/system.sh"
[[ $stage =~ ^[0-9]*$ ]] || die "--stage: expected a whole number, got '$stage'"

# start_recipe <system>
start_recipe() {
  system=$1 results=
  exp=$(absolute "${exp:-$recipe_dir/exp}") fusion_from=$(absolute "$fusion_from")
  conf_dir=$(absolute "${conf_dir:-$root/conf}")
  [ -d "$conf_dir" ] || die "--conf-dir: there is no folder $conf_dir"
  if [ -n "$fusion_from" ]; then
    [ "$(head -n 1 "$fusion_from/system" 2> /dev/null)" = "$system true" ] ||
      die "--fusion-from: $fusion_from is not a finished, calibrated run of the $system system"
  fi
  claim_folder "$exp"
  exp=$(cd "$exp" && pwd)
  data=$exp/data out=$exp
  unset VOXFUSE_FORCE
  export VOXFUSE_REPLACEMENTS=$exp/work/replacements
  : > "$VOXFUSE_REPLACEMENTS"
  "$steps/once.sh" --here true cp -RL "$conf_dir/." "$exp/conf"
  load_system "$system"
  [ -z "$fusion_from" ] || require_same_stages "$fusion_from" "Its scores differ in kind, so --fusion-from cannot use it"
}

# begin_stage <number> <title>. Every stage is visited, and its steps skip whatever is current.
begin_stage() {
  if [ "$1" -gt "$stop_stage" ]; then finish_recipe; fi
  if [ -n "$stage" ] && [ "$1" -ge "$stage" ]; then export VOXFUSE_FORCE=${VOXFUSE_FORCE:-$$-$RANDOM-$(date +%s)}; fi
  say "[$SECONDS s] Stage $1: $2"
}

finish_recipe() {
  if [ -n "$results" ]; then printf '\n%s\n\nReport: %s\n' "$results" "$exp/report.html"; else say "Stopped after stage $stop_stage"; fi
  exit 0
}

# check_data <source-dir> [option]...: the checked copy in $exp/data.
check_data() {
  "$steps/prepare_data.sh" --needs-background "$needs_background" --trains-on-enrolment "$trains_on_enrolment" \
    --allow-overlap "$allow_overlap" --calibrated-on "${fusion_from:+$fusion_from/fusion/people}" "${@:2}" "$1" "$data"
  "$steps/once.sh" --here true "$utils/measure_band.py" "$data" "$model/band"
}

use_split() { scores=$exp/scores/$1 model_seconds=$exp/seconds/$1_enroll test_seconds=$exp/seconds/$1_test; }

# The user's own files that stood in for outputs, one to a line, from $exp.
own_files() {
  local file
  while IFS= read -r file; do echo "${file#"$exp"/}"; done < "$VOXFUSE_REPLACEMENTS" | LC_ALL=C sort -u
}

# What enroll.sh and verify.sh need to know.
describe_system() {
  {
    echo "$system $calibrated"
    trained_fingerprint
    fingerprint fusion
    own_files
    sed -n 's/^./stage &/p' <<< "$stages"
  } > "$exp/work/system"
  mv "$exp/work/system" "$exp/system"
}

set_aside() { [ ! -f "$1" ] || mv "$1" "$1.outdated"; }

# report <title> <costs-file>
report() {
  local final files=() development=() origin
  origin=$(< "$data/description")
  [ ! -s "$VOXFUSE_REPLACEMENTS" ] || origin+=" Files swapped in: $(own_files | paste -s -d ' ' -)"
  for final in $finals; do files+=("$exp/scores/eval/$final.txt"); done
  [[ $splits != dev* ]] || development=("--dev-trials=$data/dev_test/trials" "--dev-scores=$exp/scores/dev")
  rm -f "$exp"/plots/{det,tippett,bayes_error}_{dev,eval}.{png,pdf}
  make-report "--config=$2" "--title=$1" "--data=$origin" "--calibrated=$calibrated" \
    "--settings=$conf" "--command=$command_line" ${development[@]+"${development[@]}"} \
    "$data/eval_test/trials" "${files[@]}" "$exp" > /dev/null
  results=$(< "$exp/results.txt")
}

part_sets() {
  local split
  "$1_sets"
  for split in $splits; do printf '%s\n' "${split}_enroll" "${split}_test"; done
}

part_features() {
  local set
  for set in $(part_sets "$1" | sort -u); do "$1_features" "$set"; done
}

part_train() { "$1_train"; }

part_enroll() {
  local split
  for split in $splits; do "$1_enroll" "${split}_enroll"; done
}

part_score() {
  local split
  for split in $splits; do
    "$1_score" "$data/${split}_enroll" "$out/models/${split}_enroll" "${split}_test" "$exp/scores/$split/raw"
  done
}

# Stages 1 to 5, from checked data to the final scores.
train_and_score() {
  local set split
  splits=eval calibrated=false
  [ -z "$fusion_from" ] || calibrated=true
  if [ -z "$fusion_from" ] && [ -d "$data/dev_test" ]; then splits="dev eval" calibrated=true; fi
  local every_final=$finals
  $calibrated || finals=${finals_without_development:-$finals}

  begin_stage 1 "Features"
  for set in $(all_parts part_sets 1 | sort -u); do find_speech "$set"; done
  all_parts part_features 2

  begin_stage 2 "Background models and cohorts"
  all_parts part_train 2

  begin_stage 3 "Enrolment"
  all_parts part_enroll 2
  for split in $splits; do
    use_split "$split"
    measure_speech "${split}_enroll" "$model_seconds" "--spk2utt=$data/${split}_enroll/spk2utt"
  done

  begin_stage 4 "Scoring"
  all_parts part_score 2
  for split in $splits; do
    use_split "$split"
    combine "$scores/raw"
    measure_speech "${split}_test" "$test_seconds"
  done

  begin_stage 5 "Fusion and calibration"
  fuse_and_calibrate
  describe_system
  for set in $every_final; do # An earlier run on other data may have made scores that this one does not.
    [[ " $finals " == *" $set "* ]] || set_aside "$exp/scores/eval/$set.txt"
    [[ $splits == dev* ]] || set_aside "$exp/scores/dev/$set.txt"
  done
}
