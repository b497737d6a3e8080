#!/usr/bin/env bash
# Make a data directory of a background and its copies: at other speeds, as other speakers, and through rooms,
# babble, noise and channels from a wide random family.
#
# Usage: steps/augment.sh [options] <data-dir> <augmented-dir>
config=  # Options for utils/plan_augmentation.py
rate_config=  # Option file with the --sample-frequency of the copies; by default 8000
only_plan=false  # Write the lists, which say how much audio there will be, and no audio
. "$(dirname "$0")/lib/step.sh"

data=$1 out=$2 plan=$2/plan
make_lists "$steps/once.sh" --here true "$utils/plan_augmentation.py" "--config=$config" "$(absolute "$data")" "$plan"
for list in utt2spk spk2utt utt2dur; do "$steps/once.sh" --here true cp "$plan/$list" "$out/$list"; done
! $only_plan || exit 0
"$steps/per_recording.sh" "$plan" augment-audio "--config=$rate_config" "--plan=$plan/plan" "--voices=$plan/voices" \
  --mu-law --link-unchanged "scp:$plan/wav.scp" "scp:$out/wav.scp"
