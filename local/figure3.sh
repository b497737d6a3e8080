# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by egs/nist03: the paper's Figure 3, which compares the SVM's two T-norm methods on 12 LPCCs.
# Method 1's cohort is held out of the background, and all three curves use what is left of it.

figure3() (
  top=$exp/figure3 split=${splits%% *}
  "$steps/once.sh" --here true "$root/local/hold_out_cohort.py" "$data/$(role svm_background)" "$data/cohort" \
    "$data/${split}_enroll" "$data/${split}_test" "$top/data"
  description=$(< "$data/description")
  # From here on, the SVM's own functions work on the smaller experiment.
  exp=$top out=$top data=$top/data lpcc_config=$conf/lpcc_reduced.conf model=$top/model scores=$top/scores
  in_lanes 2 find_speech background cohort enroll test
  in_lanes 2 svm_features background cohort enroll test
  svm_train
  svm_enroll enroll
  svm_enroll cohort --allow-silent
  svm_score "$data/enroll" "$out/models/enroll" test "$scores"
  "$steps/once.sh" --here true cp "$scores/svm.txt" "$scores/method-2-leave-one-out.txt"
  scoring=("$data/enroll" "$data/test" "$out/models/enroll/svm.ark" "$out/feats/lpcc/test/glds.scp")
  "$steps/score.sh" --method linear "${scoring[@]}" "$scores/no-T-norm.txt"
  "$steps/score.sh" --method linear --cohort "$out/models/cohort/svm.ark" --cohort-data "$data/cohort" \
    "${scoring[@]}" "$scores/method-1-separate-cohort.txt"
  make-report "--config=$conf/costs_nist.conf" "--title=Figure 3: T-norm for the SVM, 12 LPCCs" "--data=$description" \
    "--set-name=$split" "$data/test/trials" "$scores"/{no-T-norm,method-1-separate-cohort,method-2-leave-one-out}.txt "$top" > /dev/null
)
