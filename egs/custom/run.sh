#!/usr/bin/env bash
# The most accurate system here, for your own data. It needs no channel labels, genders or development set.
# A pretrained network, and vectors or scores from elsewhere, can join its fusion; see docs/embeddings.md.
#
# Usage: egs/custom/run.sh [options]
#  e.g.: egs/custom/run.sh --data my-data --exp exp/mine
sample_frequency=  # Sample rate to work at; by default 16000 if the audio is wide-band, or else 8000
supervector_parts="envelope detail poles low"
. "$(dirname "$0")/steps/lib/parts.sh"
start_recipe
augmented=$exp/augmented sample=$exp/sample rate=$model/rate.conf network=$model/network/model.onnx
streamed=(--extra-config "$rate" --stream true) # The parts' features are too large to store.
tool_of() { if [ "$1" = poles ]; then echo compute-lpcc; else echo compute-fbank; fi; }

# Stages before --stage are visited too and skip what is current, so the variables that they set hold later.
if stage 0 "Data, and copies of the background at other speeds and through other channels"; then
  # Only --librispeech and --corpus use the name nist03: they get that evaluation's conditions.
  prepare_data nist03 --needs-background "$needs_background" --needs-audio "$hears_audio"
  [ ${#embeddings[@]} -eq 0 ] || run_or_show "$utils/check_unique_ids.py" "$data"
  if $hears_audio; then
    make_lists "$steps/once.sh" --here true "$utils/choose_rate.py" "--sample-frequency=${sample_frequency:-0}" \
      "$data/lowest_rate" "$model/band" "$rate"
    say "Working at $(cut -d = -f 2 "$rate") Hz"
  fi
  if [ -n "$network_part" ]; then
    "$steps/once.sh" --here true "$utils/copy_network.py" "--config=$conf/network.conf" "$(absolute "$embedding_model")" \
      "$network"
    ! trains_back_ends || make_lists "$steps/once.sh" --here true "$utils/sample_speakers.py" "$data/background" "$sample"
  fi
  if $supervectors; then
    copies=(--config "$conf/augment.conf" --rate-config "$rate" "$data/background" "$augmented")
    "$steps/augment.sh" --only-plan true "${copies[@]}"
    need_disk_for_supervectors
    "$steps/augment.sh" "${copies[@]}"
  fi
fi

if stage 1 "Speech, and embeddings"; then
  ! $supervectors || spawn "$steps/find_speech.sh" "$augmented" "$speech/augmented"
  ! $hears_audio || for set in $(trial_sets); do spawn "$steps/find_speech.sh" "$data/$set" "$speech/$set"; done
  if [ -n "$network_part" ]; then
    ! trains_back_ends || spawn "$steps/find_speech.sh" "$sample" "$speech/background"
    wait_for_spawned
    for set in $(vector_sets); do
      if [ "$set" = background ]; then dir=$sample; else dir=$data/$set; fi
      spawn "$steps/embedding/extract.sh" --extra-config "$rate" "$network" "$dir" "$speech/$set" "$feats/network/$set"
    done
  fi
  for table in ${embeddings[@]+"${embeddings[@]}"}; do
    for set in $(vector_sets); do
      spawn "$steps/embedding/import.sh" "$(file_of "$table")" "$data/$set" "$feats/$(name_of "$table")/$set"
    done
  done
fi

if stage 2 "For supervectors, a UBM, channel compensation and a cohort; for embeddings, a back end"; then
  for part in $supervector_parts; do
    spawn "$steps/make_feats.sh" "${streamed[@]}" --tool "$(tool_of "$part")" --config "$conf/$part.conf" \
      "$augmented/plan/ubm" "$speech/augmented" "$feats/$part/ubm"
  done
  wait_for_spawned
  for part in $supervector_parts; do
    size=$(ubm_size "$part")
    spawn "$steps/train_ubm.sh" --num-gauss "$size" "$augmented/plan/ubm" "$feats/$part/ubm/feats.scp" \
      "$model/$part/ubm.mdl"
  done
  wait_for_spawned
  for part in $supervector_parts; do
    spawn "$steps/make_feats.sh" "${streamed[@]}" --tool "$(tool_of "$part")" --config "$conf/$part.conf" \
      --ubm "$model/$part/ubm.mdl" "$augmented" "$speech/augmented" "$feats/$part/augmented"
  done
  wait_for_spawned
  for part in $supervector_parts; do
    spawn "$steps/supervector/train.sh" "$augmented" "$feats/$part/augmented" "$model/$part"
  done
  for part in $vector_parts; do
    if [ -n "$(back_end_of "$part")" ]; then
      spawn "$steps/embedding/train.sh" "$data/background" "$feats/$part/background" "$model/$part"
    else
      say "There is no background for $part, so it is scored by the plain cosine"
    fi
  done
fi

if stage 3 "The trials' seconds of speech and supervectors, and enrolment"; then
  for set in $(trial_sets); do
    ! $hears_audio || spawn "$steps/make_feats.sh" "${streamed[@]}" --tool compute-fbank --config "$conf/loudness.conf" \
      --only-vad true "$data/$set" "$speech/$set" "$feats/loudness/$set"
    for part in $supervector_parts; do
      spawn "$steps/make_feats.sh" "${streamed[@]}" --tool "$(tool_of "$part")" --config "$conf/$part.conf" \
        --ubm "$model/$part/ubm.mdl" "$data/$set" "$speech/$set" "$feats/$part/$set"
    done
  done
  wait_for_spawned
  for split in $(splits); do
    enroll=${split}_enroll test=${split}_test
    for part in $supervector_parts; do
      spawn "$steps/supervector/enroll.sh" "$model/$part" "$data/$enroll" "$feats/$part/$enroll" "$models/$enroll/$part.ark"
      spawn "$steps/supervector/project.sh" "$model/$part" "$data/$test" "$feats/$part/$test"
    done
    for part in $vector_parts; do
      back_end=(--transform "$(back_end_of "$part")")
      spawn "$steps/embedding/enroll.sh" "${back_end[@]}" "$data/$enroll" "$feats/$part/$enroll" "$models/$enroll/$part.ark"
      spawn "$steps/embedding/project.sh" "${back_end[@]}" "$data/$test" "$feats/$part/$test"
    done
  done
fi

if stage 4 "Cosine scoring, with adaptive S-norm for supervectors"; then
  for split in $(splits); do
    enroll=${split}_enroll test=${split}_test raw=$scores/$split/raw
    for part in $supervector_parts; do
      spawn "$steps/score.sh" --method cosine --cohort "$model/$part/cohort.ark" --norm-config "$conf/snorm.conf" \
        --impostor-scores "$models/$enroll/${part}_impostors.ark" "$data/$enroll" "$data/$test" \
        "$models/$enroll/$part.ark" "$feats/$part/$test/projected.scp" "$raw/$part.txt"
    done
    for part in $vector_parts; do
      spawn "$steps/score.sh" --method cosine "$data/$enroll" "$data/$test" \
        "$models/$enroll/$part.ark" "$feats/$part/$test/projected.scp" "$raw/$part.txt"
    done
    for file in ${outside_scores[@]+"${outside_scores[@]}"}; do
      "$steps/once.sh" --here true "$utils/take_scores.py" "$(file_of "$file")" "$data/$test/trials" \
        "$raw/$(name_of "$file").txt"
    done
  done
fi

# shellcheck disable=SC2086  # The lists of parts are meant to be split.
if stage 5 "Fusion by logistic regression or, with no development set, by fixed weights"; then
  # calibrate.sh trains on the files of the same names in $scores/dev/raw.
  raw=$scores/eval/raw final=$scores/eval inputs=() systems=()
  for part in $own_parts $outside_parts; do inputs+=("$raw/$part.txt") systems+=("$final/$part.txt"); done
  "$steps/prepare_calibration.sh" --front-end loudness --durations "$hears_audio" "$exp" "${inputs[@]}"
  for part in $own_parts $outside_parts; do spawn "$steps/calibrate.sh" "$exp" "$raw/$part.txt" "$final/$part.txt"; done
  if $supervectors && [ -n "$network_part" ]; then fuse_parts supervectors $supervector_parts; fi
  trained=fusion
  if [[ -n $own_parts && -n $outside_parts ]]; then
    say "Outside vectors and scores cannot be made for new audio, so that gets the fusion without them: casework"
    trained=casework
    fuse_parts casework $own_parts
  fi
  fuse_parts fusion $own_parts $outside_parts
  if $hears_audio; then
    run_or_show "$utils/write_manifest.py" "$exp" "$final/$trained.txt"
    "$steps/learn_conditions.sh" "$exp"
  else
    run_or_show "$utils/write_manifest.py" --only-outside-parts "$exp" "$final/fusion.txt"
  fi
fi

if stage 6 "Report"; then
  "$steps/report.sh" --title "Compensated systems and their fusion" --costs "$conf/costs_nist.conf" "$exp" "${systems[@]}"
fi

finish_recipe
