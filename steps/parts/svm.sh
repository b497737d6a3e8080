# shellcheck shell=bash disable=SC2154
# The SVM of Campbell, Reynolds and Campbell, sections 5 and 6: LPCC, the GLDS kernel, leave-one-out T-norm.

svm_sets() { role svm_background; }

svm_features() { front_end compute-lpcc lpcc "$1" "${lpcc_config-}"; }

# svm_expand <set> [table]
svm_expand() {
  "$steps/per_recording.sh" "$data/$1" glds-expand "--config=$conf/glds.conf" "scp:$out/feats/lpcc/$1/feats.scp" \
    "${2:-scp:$out/feats/lpcc/$1/glds.scp}"
}

# svm_fit <data-dir> <vectors> <models.ark> [option]
svm_fit() {
  "$steps/per_model.sh" "$1" svm-train "--config=$conf/svm.conf" "--spk2utt=$1/spk2utt" "${@:4}" \
    "--model2spk=$(if_there "$1/model2spk")" "--scale=$model/svm/squares.vec" \
    "--background-utt2spk=$exp/data/$(role svm_background)/utt2spk" "ark:$model/svm/background.ark" "$2" "ark:$3"
}

svm_train() {
  local set
  set=$(role svm_background)
  svm_expand "$set" "ark:$model/svm/background.ark"
  "$steps/glds_scale.sh" --config "$conf/glds.conf" "$data/$set" "$out/feats/lpcc/$set/feats.scp" "$model/svm/squares.vec"
  svm_fit "$data/svm_cohort" "ark:$model/svm/background.ark" "$model/svm/cohort.ark" --allow-silent
}

svm_enroll() {
  svm_expand "$1"
  svm_fit "$data/$1" "scp:$out/feats/lpcc/$1/glds.scp" "$out/models/$1/svm.ark" "${@:2}"
}

svm_score() {
  svm_expand "$3"
  "$steps/score.sh" --method linear --cohort "$model/svm/cohort.ark" --cohort-data "$exp/data/svm_cohort" \
    "$1" "$data/$3" "$2/svm.ark" "$out/feats/lpcc/$3/glds.scp" "$4/svm.txt"
}
