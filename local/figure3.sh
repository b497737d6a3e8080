#!/usr/bin/env bash
# Campbell, Reynolds and Campbell's Figure 3, which compares the SVM's two T-norm methods on 12 LPCCs.
# Method 1's cohort is held out of the background, and all three curves use what is left of it.
#
# Usage: local/figure3.sh [options] <data-dir> <speech-dir> <figure-dir>
background=background  # The set that is the SVM's background
split="eval"  # dev or eval
detector=detect-speech  # What chooses the frames to keep, as for steps/make_feats.sh
. "$(dirname "$0")/../steps/lib/step.sh"

all_data=$1 speech=$2 out=$3 data=$3/data lpcc=$3/feats/lpcc svm=$3/model/svm models=$3/models scores=$3/scores
make_lists "$steps/once.sh" --here true "$root/local/hold_out_cohort.py" \
  "$all_data"/{"$background",cohort,"${split}_enroll","${split}_test"} "$data"
for set in background cohort enroll test; do
  case $set in background) whole_set=$background ;; cohort) whole_set=cohort ;; *) whole_set=${split}_$set ;; esac
  spawn "$steps/make_feats.sh" --tool compute-lpcc --config "$conf/lpcc.conf" --extra-config "$conf/lpcc_reduced.conf" \
    --stream true --detector "$detector" "$data/$set" "$speech/$whole_set" "$lpcc/$set"
done
wait_for_spawned
spawn "$steps/svm/scale.sh" --config "$conf/glds.conf" \
  "$data/background" "$lpcc/background/feats.scp" "$svm/squares.vec"
spawn "$steps/per_recording.sh" "$data/test" glds-expand "--config=$conf/glds.conf" "scp:$lpcc/test"/{feats,glds}.scp
wait_for_spawned
"$steps/svm/train.sh" "$data/background" "$data/svm_cohort" "$lpcc/background/feats.scp" "$svm"
spawn "$steps/svm/enroll.sh" "$svm" "$data/enroll" "$lpcc/enroll" "$models/enroll/svm.ark"
spawn "$steps/svm/enroll.sh" --allow-silent true "$svm" "$data/cohort" "$lpcc/cohort" "$models/cohort/svm.ark"
wait_for_spawned

trials=(--method linear "$data/enroll" "$data/test" "$models/enroll/svm.ark" "$lpcc/test/glds.scp")
curves=("$scores"/{no-T-norm,method-1-separate-cohort,method-2-leave-one-out}.txt)
spawn "$steps/score.sh" "${trials[@]}" "${curves[0]}"
spawn "$steps/score.sh" --cohort "$models/cohort/svm.ark" --cohort-data "$data/cohort" "${trials[@]}" "${curves[1]}"
spawn "$steps/score.sh" --cohort "$svm/cohort.ark" --cohort-data "$data/svm_cohort" "${trials[@]}" "${curves[2]}"
wait_for_spawned
publish report make-report "--config=$conf/costs_nist.conf" "--title=Figure 3: T-norm for the SVM, 12 LPCCs" \
  "--data=$(< "$all_data/description")" "--set-name=$split" "$data/test/trials" "${curves[@]}" "$out"
$dry_run || say "Figure 3 is in $out/report.html"
