#!/usr/bin/env bash
# Enrol new speakers with a trained system. The audio is plain files, or one data directory whose utt2spk
# maps recordings to models. Each plain file is a model named after it, unless --name makes them one.
#
# Usage: steps/enroll.sh [options] <exp-dir> <audio>... <enrolled-dir>
#  e.g.: steps/enroll.sh --name suspect --gender m exp/nfi_tno call1.wav call2.wav enrolled
# See also: steps/verify.sh
name=  # Make one model of this name from all the files
gender=  # m or f; needed if the system tells both apart and the audio has no spk2gender
# shellcheck source=steps/lib/trained.sh
. "$(dirname "$0")/lib/trained.sh"

open_experiment "$1"
claim_own_folder "${!#}" enrolment
genders=
! $uses_genders || genders=$(if_there "$exp/data/eval_enroll/spk2gender")
"$utils/prepare_calls.py" "--name=$name" "--gender=$gender" "--channel=$channel" "--known-genders=$genders" \
  -- "${@:2:$#-2}" "$data/enroll"
rm -f "$out/identity"

enroll() {
  "$1_features" enroll
  "$1_enroll" enroll
}
find_speech enroll
all_parts enroll "$nj"
measure_speech enroll "$out/seconds" "--spk2utt=$data/enroll/spk2utt"
echo "$identity" > "$out/identity"
while read -r name seconds; do say "Enrolled $name on $seconds s of speech"; done < "$out/seconds"
