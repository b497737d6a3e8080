# shellcheck shell=bash disable=SC2154,SC2034
# Sourced by enroll.sh and verify.sh: a finished experiment, which is only ever read, and the new audio.
channel=-1  # Side of two-channel audio to read: A or 0, B or 1; -1 expects mono
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=steps/lib/base.sh
. "${BASH_SOURCE[0]%/*}/base.sh"
# shellcheck source=steps/lib/system.sh
. "$steps/lib/system.sh"
unset VOXFUSE_FORCE VOXFUSE_REPLACEMENTS

# open_experiment <exp-dir>: sets $final, $calibrated and $identity, and narrows $parts to what $final needs.
open_experiment() {
  local system fusion_identity swapped
  exp=$(absolute "$1")
  check_path "$exp"
  [ -f "$exp/system" ] || die "$1 is not the --exp of a finished run: it has no file 'system'"
  { read -r system calibrated; read -r identity; read -r fusion_identity; } < "$exp/system" || true
  swapped=$(sed -E -n '/^(feats|models|scores)\//p' "$exp/system")
  [ -z "$swapped" ] || die "$1 was built on your own ${swapped%%$'\n'*}, which cannot be made for new audio;" \
    "put your stage in steps/parts instead, and run the recipe again"
  [[ $system =~ ^[a-z_]+$ && -f $steps/systems/$system.sh && $calibrated =~ ^(true|false)$ ]] ||
    die "$exp/system names no system in $steps/systems"
  [[ $identity == "$(trained_fingerprint)" && $fusion_identity == "$(fingerprint fusion)" ]] ||
    die "the files in $1 have changed since its recipe last finished; run the recipe again"
  load_system "$system"
  require_same_stages "$1" "Use the steps/ of the recipe that trained it, as they were then, or run that recipe again"
  # Release 0.1.0 trained on frames that energy alone had chosen. Where those are speech, they are kept.
  [ -f "$exp/model/band" ] || energy_tolerance=1
  identity+=$stages
  final=${finals##* } parts=${last_final_parts:-$parts}
}

# claim_own_folder <dir> <mark>: a folder that is new, or that this same script made. Sets $out and $data.
claim_own_folder() {
  out=$(absolute "$1") data=$(absolute "$1")/data
  [[ ! -e $out || -f $out/work/$2 || -d $out && -z $(ls -A "$out") ]] ||
    die "$1 exists and is not an earlier $2; give a new folder for the output"
  claim_folder "$out"
  : > "$out/work/$2"
}
