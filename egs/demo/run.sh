#!/usr/bin/env bash
# The GMM + SVM fusion system, small, on synthetic voices that it generates itself. It needs no data.
#
# Usage: egs/demo/run.sh [options]
speakers=24  # Speakers in development and in evaluation; the background has three times as many
num_gauss=64  # UBM components
root_gauss=32  # Components of feature mapping's root
. "$(dirname "$0")/steps/lib/recipe.sh"
start_recipe
mfcc=$feats/mfcc lpcc=$feats/lpcc ubm=$model/gmm/ubm.mdl root_gmm=$model/gmm/root.mdl channels=$model/gmm/channels.ark

# Stages before --stage are visited too and skip what is current, so the variables that they set hold later.
if stage 0 "Synthetic voices"; then
  make_audio $((nj < 2 ? nj : 2)) "$root/local/prepare_demo.py" "--speakers=$speakers"
  check_data "$exp/source"
  mfcc_sets="$(sets_for ubm channels cohort) $(trial_sets)" lpcc_sets="$(sets_for svm_background) $(trial_sets)"
  need_disk 38MB/h "$mfcc_sets" 25MB/h "$lpcc_sets" 37kB/recording "$lpcc_sets" \
    $((40 + num_gauss / 6))kB/model cohort "$(trial_sets)"
fi

if stage 1 "Features"; then
  for set in $(sets_for ubm channels cohort svm_background) $(trial_sets); do
    spawn "$steps/find_speech.sh" "$data/$set" "$speech/$set"
  done
  wait_for_spawned
  for set in $mfcc_sets; do
    spawn "$steps/make_feats.sh" --tool compute-mfcc --config "$conf/mfcc.conf" --compress true \
      "$data/$set" "$speech/$set" "$mfcc/$set"
  done
  for set in $lpcc_sets; do
    spawn "$steps/make_feats.sh" --tool compute-lpcc --config "$conf/lpcc.conf" --compress true \
      "$data/$set" "$speech/$set" "$lpcc/$set"
  done
fi

if stage 2 "Feature mapping, the UBM, the SVM's background, and the cohorts"; then
  ubm_set=$(sets_for ubm) svm_set=$(sets_for svm_background) map_set=$(sets_for channels) frames=feats.scp
  spawn "$steps/svm/scale.sh" --config "$conf/glds.conf" \
    "$data/$svm_set" "$lpcc/$svm_set/feats.scp" "$model/svm/squares.vec"
  if [ -d "$data/by_channel" ]; then # There, the channels are the speakers.
    spawn "$steps/train_ubm.sh" --num-gauss "$root_gauss" "$data/by_channel" "$mfcc/$map_set/feats.scp" "$root_gmm"
    wait_for_spawned
    "$steps/per_model.sh" "$data/by_channel" map-adapt "--config=$conf/map_channels.conf" \
      "--spk2utt=$data/by_channel/spk2utt" "$root_gmm" "scp:$mfcc/$map_set/feats.scp" "ark:$channels"
    for set in $(sets_for ubm cohort) $(trial_sets); do
      spawn "$steps/per_recording.sh" "$data/$set" map-features --compress=features "$root_gmm" "ark:$channels" \
        "scp:$mfcc/$set/feats.scp" "scp:$mfcc/$set/mapped.scp"
    done
    frames=mapped.scp
  else
    say "$map_set has no utt2channel, so features are not mapped"
  fi
  wait_for_spawned
  spawn "$steps/train_ubm.sh" --num-gauss "$num_gauss" "$data/$ubm_set" "$mfcc/$ubm_set/$frames" "$ubm"
  spawn "$steps/svm/train.sh" "$data/$svm_set" "$data/svm_cohort" "$lpcc/$svm_set/feats.scp" "$model/svm"
  wait_for_spawned
  "$steps/gmm/enroll.sh" --allow-silent true "$ubm" "$data/cohort" "$mfcc/cohort/$frames" "$model/gmm/cohort.ark"
fi

if stage 3 "Enrolment, and the tests' expansions"; then
  for split in $(splits); do
    enroll=${split}_enroll test=${split}_test
    spawn "$steps/svm/enroll.sh" "$model/svm" "$data/$enroll" "$lpcc/$enroll" "$models/$enroll/svm.ark"
    spawn "$steps/gmm/enroll.sh" "$ubm" "$data/$enroll" "$mfcc/$enroll/$frames" "$models/$enroll/gmm.ark"
    spawn "$steps/per_recording.sh" "$data/$test" glds-expand "--config=$conf/glds.conf" \
      "scp:$lpcc/$test"/{feats,glds}.scp
  done
fi

if stage 4 "Scoring, T-norm and linear fusion"; then
  for split in $(splits); do
    enroll=${split}_enroll test=${split}_test raw=$scores/$split/raw
    spawn "$steps/score.sh" --ubm "$ubm" --cohort "$model/gmm/cohort.ark" --cohort-data "$data/cohort" \
      "$data/$enroll" "$data/$test" "$models/$enroll/gmm.ark" "$mfcc/$test/$frames" "$raw/gmm.txt"
    spawn "$steps/score.sh" --method linear --cohort "$model/svm/cohort.ark" --cohort-data "$data/svm_cohort" \
      "$data/$enroll" "$data/$test" "$models/$enroll/svm.ark" "$lpcc/$test/glds.scp" "$raw/svm.txt"
  done
  wait_for_spawned
  for split in $(splits); do
    raw=$scores/$split/raw
    "$steps/once.sh" --here true fuse "--config=$conf/linear_fusion.conf" "$raw"/{gmm,svm}.txt "$raw/fusion.txt"
  done
fi

if stage 5 "The perceptron, and calibration"; then
  # calibrate.sh trains on the files of the same names in $scores/dev/raw.
  raw=$scores/eval/raw final=$scores/eval
  "$steps/prepare_calibration.sh" --front-end mfcc "$exp" "$raw/fusion.txt"
  for system in gmm svm fusion; do spawn "$steps/calibrate.sh" "$exp" "$raw/$system.txt" "$final/$system.txt"; done
  spawn "$steps/calibrate.sh" --config "$conf/train_perceptron.conf" \
    "$exp" "$raw"/{gmm,svm}.txt "$final/perceptron.txt"
  wait_for_spawned
  run_or_show "$utils/write_manifest.py" "$exp" "$final/fusion.txt"
  "$steps/learn_conditions.sh" "$exp"
fi

if stage 6 "Report"; then
  systems=("$final"/{gmm,svm}.txt)
  if calibrated; then systems+=("$final/perceptron.txt"); fi
  "$steps/report.sh" --title "Demo: GMM and SVM fusion" --costs "$conf/costs_nist.conf" \
    "$exp" "${systems[@]}" "$final/fusion.txt"
fi

finish_recipe
