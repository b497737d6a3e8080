#!/usr/bin/env bash
# The most accurate system here, for your own data. It needs no channel labels, genders or development set.
#
# Usage: egs/custom/run.sh [options]
#  e.g.: egs/custom/run.sh --data my-data --exp exp/mine
sample_frequency=  # Sample rate to work at; by default 16000 if the audio is wide-band, or else 8000
. "$(dirname "$0")/steps/lib/sources.sh"
start_recipe
parts="envelope detail low" augmented=$exp/augmented rate=$model/rate.conf
streamed=(--stream true --extra-config "$rate") # Each part is a front end, whose features are too large to store.

# Stages before --stage are visited too and skip what is current, so the variables that they set hold later.
if stage 0 "Data, and copies of the background at other speeds and through other channels"; then
  prepare_data nist03 # Only --librispeech and --corpus use the name: they get that evaluation's conditions.
  make_lists "$steps/once.sh" --here true "$utils/choose_rate.py" "--sample-frequency=${sample_frequency:-0}" \
    "$data/lowest_rate" "$model/band" "$rate"
  say "Working at $(cut -d = -f 2 "$rate") Hz"
  "$steps/augment.sh" --config "$conf/augment.conf" --rate-config "$rate" "$data/background" "$augmented"
fi

if stage 1 "Finding speech"; then
  spawn "$steps/find_speech.sh" "$augmented" "$speech/augmented"
  for set in $(trial_sets); do spawn "$steps/find_speech.sh" "$data/$set" "$speech/$set"; done
fi

if stage 2 "For each part, a UBM, channel compensation and a cohort"; then
  for part in $parts; do
    spawn "$steps/make_feats.sh" "${streamed[@]}" --config "$conf/$part.conf" \
      "$augmented/plan/ubm" "$speech/augmented" "$feats/$part/ubm"
  done
  wait_for_spawned
  for part in $parts; do
    size=$("$utils/choose_size.py" "--config=$conf/${part}_size.conf" "$data/background")
    spawn "$steps/train_ubm.sh" --num-gauss "$size" "$augmented/plan/ubm" "$feats/$part/ubm/feats.scp" \
      "$model/$part/ubm.mdl"
  done
  wait_for_spawned
  for part in $parts; do
    spawn "$steps/make_feats.sh" "${streamed[@]}" --config "$conf/$part.conf" --ubm "$model/$part/ubm.mdl" \
      "$augmented" "$speech/augmented" "$feats/$part/augmented"
  done
  wait_for_spawned
  for part in $parts; do spawn "$steps/supervector/train.sh" "$augmented" "$feats/$part/augmented" "$model/$part"; done
fi

if stage 3 "Supervectors of the trials' recordings, and enrolment"; then
  for set in $(trial_sets); do
    for part in $parts; do
      spawn "$steps/make_feats.sh" "${streamed[@]}" --config "$conf/$part.conf" --ubm "$model/$part/ubm.mdl" \
        "$data/$set" "$speech/$set" "$feats/$part/$set"
    done
  done
  wait_for_spawned
  for split in $(splits); do
    enroll=${split}_enroll test=${split}_test
    for part in $parts; do
      spawn "$steps/supervector/enroll.sh" "$model/$part" "$data/$enroll" "$feats/$part/$enroll" "$models/$enroll/$part.ark"
      spawn "$steps/supervector/project.sh" "$model/$part" "$data/$test" "$feats/$part/$test"
    done
  done
fi

if stage 4 "Cosine scoring and adaptive S-norm"; then
  for split in $(splits); do
    enroll=${split}_enroll test=${split}_test
    for part in $parts; do
      spawn "$steps/score.sh" --method cosine --cohort "$model/$part/cohort.ark" --norm-config "$conf/snorm.conf" \
        --impostor-scores "$models/$enroll/${part}_impostors.ark" "$data/$enroll" "$data/$test" \
        "$models/$enroll/$part.ark" "$feats/$part/$test/projected.scp" "$scores/$split/raw/$part.txt"
    done
  done
fi

if stage 5 "Fusion by logistic regression or, with no development set, by fixed weights"; then
  # calibrate.sh trains on the files of the same names in $scores/dev/raw.
  raw=$scores/eval/raw final=$scores/eval inputs=() systems=()
  for part in $parts; do inputs+=("$raw/$part.txt") systems+=("$final/$part.txt"); done
  "$steps/prepare_calibration.sh" --front-end '' "$exp" "${inputs[@]}"
  for part in $parts; do spawn "$steps/calibrate.sh" "$exp" "$raw/$part.txt" "$final/$part.txt"; done
  if calibrated; then
    "$steps/calibrate.sh" --durations true "$exp" "${inputs[@]}" "$final/fusion.txt"
  else
    "$steps/once.sh" --here true fuse "--config=$conf/fixed_fusion.conf" "${inputs[@]}" "$raw/fusion.txt"
    "$steps/calibrate.sh" "$exp" "$raw/fusion.txt" "$final/fusion.txt"
  fi
  run_or_show "$utils/write_manifest.py" "$exp" "$final/fusion.txt"
  "$steps/learn_conditions.sh" "$exp"
fi

if stage 6 "Report"; then
  "$steps/report.sh" --title "Compensated systems and their fusion" --costs "$conf/costs_nist.conf" \
    "$exp" "${systems[@]}" "$final/fusion.txt"
fi

finish_recipe
