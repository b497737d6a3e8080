#!/usr/bin/env bash
# Measure the seconds of speech in each model and test, and keep the development set's people in fusion/, so that
# they are never evaluated. With --fusion-from, that run must have made the raw scores in the same way.
#
# Usage: steps/prepare_calibration.sh [options] <exp-dir> <raw-scores.txt>...
front_end=mfcc  # The front end whose kept frames count as speech
durations=true  # Measure the seconds; a run that hears no audio cannot
. "$(dirname "$0")/lib/calibration.sh"

exp=$1
! $durations || for set in $(trial_sets); do
  if [[ $set == *_enroll ]]; then spk2utt=$exp/data/$set/spk2utt; else spk2utt=; fi
  "$steps/once.sh" --here true measure-speech "--front-end=$conf/$front_end.conf" ${spk2utt:+"--spk2utt=$spk2utt"} \
    "scp:$exp/feats/$front_end/$set/vad.scp" "$exp/seconds/$set"
done

keep() { "$steps/once.sh" --here true cp "$1" "$exp/fusion/people"; }
if [ -n "$fusion_from" ]; then
  run_or_show "$utils/check_fusion_from.py" "$fusion_from" "$@"
  keep "$fusion_from/fusion/people"
elif trains_calibration; then
  keep "$exp/data/dev_people"
else
  say "There is no development set, so the scores stay uncalibrated and nothing is trained to fuse them"
fi
