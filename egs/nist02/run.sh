#!/usr/bin/env bash
# Longworth and Gales's MMI-MAP and augmented GMMs under the conditions of NIST SRE 2002.
#
# Usage: egs/nist02/run.sh [options]
#  e.g.: egs/nist02/run.sh --librispeech LibriSpeech --sweep true --exp exp/nist02
num_gauss=128  # Components of each gender's UBM; the paper, with ten times the speakers, has 1024
impostors=enrolment  # The A-GMMs' impostors: the other enrolment recordings, or background
sweep=false  # Also run the sweeps of the paper's Tables 1 to 3
sweep_sizes="128 256 512 1024"  # Table 2's sizes; Table 1 uses the first, and Table 3 the last
. "$(dirname "$0")/steps/lib/sources.sh"
[[ $impostors == enrolment || $impostors == background ]] || die "--impostors: expected enrolment or background"
start_recipe
plp=$feats/plp by_gender=$exp/by_gender needs_background=false
[ "$impostors" = enrolment ] || needs_background=true

# Stages before --stage are visited too and skip what is current, so the variables that they set hold later.
if stage 0 "Data"; then
  prepare_data nist02 --trains-on-enrolment true --needs-background $needs_background
  sets=$(trial_sets)
  if $needs_background || { $sweep && [ -d "$data/background" ]; }; then sets+=" background"; fi
  for set in $sets; do # A test goes with the gender of the models that it claims.
    case $set in dev_test) speakers=dev_enroll ;; eval_test) speakers=eval_enroll ;; *) speakers=$set ;; esac
    make_lists "$steps/once.sh" --here true "$utils/split_by_gender.py" "$data/$speakers" "$data/$set" "$by_gender/$set"
  done
  # Each size of UBM has its enrolled models, and its copy of the impostors' features.
  enrolled=$(for split in $(splits); do echo "${split}_enroll"; done) copied=$enrolled
  ! $needs_background || copied=$(for split in $(splits); do echo background; done)
  rates=("60MB/h" "$sets" "34MB/h" "$copied" "$((num_gauss * 2 / 3))kB/model" "$enrolled")
  if $sweep; then
    for size in $sweep_sizes; do rates+=("34MB/h" "$copied" "$((size * 3 / 2))kB/model" "$enrolled"); done
    [ ! -d "$data/background" ] || for split in $(splits); do rates+=("34MB/h" background); done
  fi
  need_disk "${rates[@]}"
fi

if stage 1 "Features (section 3)"; then
  for set in $sets; do spawn "$steps/find_speech.sh" "$data/$set" "$speech/$set"; done
  wait_for_spawned
  for set in $sets; do
    spawn "$steps/make_feats.sh" --tool compute-plp --config "$conf/plp.conf" "$data/$set" "$speech/$set" "$plp/$set"
  done
fi

if stage 2 "For each gender, a UBM from the enrolment data, and the impostors"; then
  for split in $(splits); do
    set=${split}_enroll
    if [ "$impostors" = enrolment ]; then others=$set; else others=background; fi
    for dir in "$by_gender/$set"/*; do
      gender=${dir##*/} trained=$model/$split/${dir##*/}
      spawn "$steps/train_ubm.sh" --num-gauss "$num_gauss" "$dir" "$plp/$set/feats.scp" "$trained/ubm.mdl"
      spawn "$steps/adapted/copy_impostors.sh" "$by_gender/$others/$gender" "$data/$others/utt2person" \
        "$plp/$others/feats.scp" "$trained"
    done
  done
fi

if stage 3 "Enrolment: iterated MAP, MMI-MAP and augmented GMMs"; then
  for split in $(splits); do
    set=${split}_enroll
    enrolment=("$model/$split" "$by_gender/$set" "$plp/$set/feats.scp" "$models/$set")
    spawn "$steps/adapted/enroll.sh" --method map --config "$conf/map_gmm.conf" "${enrolment[@]}" map-gmm
    spawn "$steps/adapted/enroll.sh" --method map --config "$conf/map_base.conf" "${enrolment[@]}" map-base
  done
  wait_for_spawned
  for split in $(splits); do
    set=${split}_enroll
    enrolment=("$model/$split" "$by_gender/$set" "$plp/$set/feats.scp" "$models/$set")
    spawn "$steps/adapted/enroll.sh" --method mmi --config "$conf/mmi.conf" --start map-base "${enrolment[@]}" mmi
    spawn "$steps/adapted/enroll.sh" --method agmm --config "$conf/agmm.conf" --start map-base "${enrolment[@]}" agmm
  done
fi

if stage 4 "Scoring"; then
  for split in $(splits); do
    enroll=${split}_enroll test=${split}_test raw=$scores/$split/raw tests=$plp/${split}_test/feats.scp
    for dir in "$by_gender/$test"/*; do
      gender=${dir##*/} enrolled=$models/$enroll/${dir##*/}
      trials=(--ubm "$model/$split/$gender/ubm.mdl" "$data/$enroll" "$dir")
      spawn "$steps/score.sh" "${trials[@]}" "$enrolled/map-gmm.ark" "$tests" "$raw/$gender/gmm.txt"
      spawn "$steps/score.sh" --composite-scale 0.001 "${trials[@]}" "$enrolled/mmi.ark" "$tests" "$raw/$gender/mmi.txt"
      spawn "$steps/score.sh" --method agmm "${trials[@]}" "$enrolled/agmm.ark" "$tests" "$raw/$gender/agmm.txt"
    done
  done
  wait_for_spawned
  for split in $(splits); do
    for system in gmm mmi agmm; do
      "$steps/adapted/join_genders.sh" "$by_gender/${split}_test" "$scores/$split/raw/$system.txt"
    done
  done
fi

if stage 5 "Calibration, which gives the A-GMM its posterior"; then
  # calibrate.sh trains on the files of the same names in $scores/dev/raw.
  raw=$scores/eval/raw final=$scores/eval
  "$steps/prepare_calibration.sh" --front-end plp "$exp" "$raw/agmm.txt"
  for system in gmm mmi agmm; do spawn "$steps/calibrate.sh" "$exp" "$raw/$system.txt" "$final/$system.txt"; done
  wait_for_spawned
  run_or_show "$utils/write_manifest.py" "$exp" "$final/agmm.txt"
  "$steps/learn_conditions.sh" "$exp"
fi

if stage 6 "Report"; then
  "$steps/report.sh" --title "Discriminative adaptation" --costs "$conf/costs_nist.conf" \
    "$exp" "$final"/{gmm,mmi,agmm}.txt
fi

if $sweep && stage 7 "Tables 1 to 3, and Figure 1"; then
  for split in $(splits); do
    spawn "$root/local/sweeps.sh" --sizes "$sweep_sizes" --num-gauss "$num_gauss" --impostors "$impostors" \
      "$exp" "$split"
    more_results+=("$exp/sweeps/tables_$split.txt")
  done
fi

finish_recipe
