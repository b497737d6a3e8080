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
# It may set last_final_parts, finals_without_development, needs_background, uses_genders, parts_share_files and
# trains_on_enrolment, and may define `inputs_of FINAL`, `uses_durations FINAL` and `combine DIR`.
#
# Trained files are read from $exp. A data set's lists are under $data, and what is made from it goes under $out.

# shellcheck source=steps/parts/front_end.sh
. "$steps/parts/front_end.sh"
# shellcheck source=steps/lib/fusion.sh
. "$steps/lib/fusion.sh"

needs_background=true uses_genders=true parts_share_files=false trains_on_enrolment=false energy_tolerance=0
inputs_of() { echo "$1"; }
uses_durations() { false; }
combine() { :; }

load_system() {
  conf=$exp/conf model=$exp/model
  stages=$(own_stages)
  # shellcheck source=/dev/null
  . "$steps/systems/$1.sh"
}

# all_parts <function> <lanes>: while one part starts a step or runs a single job, another uses the idle cores.
all_parts() {
  # shellcheck disable=SC2086  # Names have no spaces.
  if $parts_share_files; then in_lanes 1 "$1" $parts; else in_lanes "$2" "$1" $parts; fi
}

# The data set that serves a training role.
role() { if [ -d "$exp/data/$1" ]; then echo "$1"; else echo background; fi; }

# The checksums of the scripts that the user has changed or added. Shipped ones are left out, so that a trained
# system outlives an upgrade.
own_stages() {
  local checksums
  checksums=$("$utils/checksum_stages.sh" "$recipe_dir")
  grep -v -x -F -f "$steps/stock.txt" <<< "$checksums" || true
}

# require_same_stages <exp-dir> <advice>: other stages would give plausible but wrong likelihood ratios.
require_same_stages() {
  local changed
  changed=$({ sed -n 's/^stage //p' "$1/system" && echo "$stages"; } | sort | uniq -u | cut -d ' ' -f 3- | sort -u | xargs)
  [ -z "$changed" ] || die "$1 was trained with another version of $changed. $2"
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
