#!/usr/bin/env bash
# Make an experiment's data directories from a folder of SPEAKER/FILE or SPEAKER/SESSION/FILE, or one data directory.
#
# Usage: steps/split_audio.sh [options] <audio-dir> <work-dir> <roles-dir>
#  e.g.: steps/split_audio.sh --seed 1 recordings split my-data
seed=0  # Seed of the random draws
sessions=true  # Keep enrolment and test to different sessions, where those are known
trials=  # Pairs of utterances to evaluate, as in VoxCeleb; the other people train
channel=-1  # Side of two-channel audio to read: A or 0, B or 1; -1 expects mono
needs_background=true  # Keep people for a background
needs_dev=true  # Make a development set, if there are enough people
needs_audio=true  # Decode the audio and look for duplicates; if not, a data directory needs no wav.scp
. "$(dirname "$0")/lib/step.sh"

audio=$(absolute "$1") work=$(absolute "$2") roles=$(absolute "$3") all=$audio
[ -d "$audio" ] || die "there is no folder $audio"
[[ $work/ != "${audio%/}"/* || -f $audio/wav.scp ]] || die "$work is inside $audio, so its files would be taken for a speaker's"

# Runs a tool that makes lists, unless its output is current.
list() { make_lists "$steps/once.sh" --here true "$utils/$1" "${@:2}"; }

if [[ ! -f $audio/wav.scp && ! -f $audio/feats.scp && ! -f $audio/utt2spk && ! -f $audio/spk2utt ]]; then
  list make_data_dir.py "$audio" "$work/all"
  all=$work/all
fi
if $needs_audio; then
  threads=$(threads_for_one_job "$nj")
  "$steps/once.sh" --threads "$threads" "$utils/decode_audio.py" --nj=THREADS "--channel=$channel" \
    "--trials=$(absolute "$trials")" "$all" WORK/wav "$work/decoded"
  [ -n "${VOXFUSE_DRY_ROOT-}" ] || all=$work/decoded # A dry run decodes nothing, but still needs the lists.
fi
list split_people.py "--seed=$seed" "--sessions=$sessions" "--trials=$(absolute "$trials")" \
  "--needs-background=$needs_background" "--needs-dev=$needs_dev" "$all" "$work/people"
list split_sessions.py "--seed=$seed" "$work/people" "$work/sessions"
list make_trials.py "--seed=$seed" "$work/sessions" "$roles"
if [ -f "$roles/description" ]; then
  while IFS= read -r line; do say "$line"; done < "$roles/description"
  $dry_run || say "Each person's role is in $work/people/people"
fi
