# shellcheck shell=bash disable=SC2154
# A channel-compensated scorer: GMM supervectors, a soft NAP learnt on the augmented background, cosine scoring
# and adaptive S-norm. Its name picks its front end's files in conf/.

# compensated_part <name> <front-end tool> <seconds of background for each UBM component>
compensated_part() {
  eval "$1_sets() { echo augmented; }
    $1_features() { compensated_features $2 $1 \"\$@\"; }
    $1_train() { train_compensation $1 $3; }
    $1_enroll() { enroll_compensated $1 \"\$@\"; }
    $1_score() { score_compensated $1 \"\$@\"; }"
}

# compensated_features <tool> <name> <set>
compensated_features() {
  local data=$data
  [ "$3" != augmented ] || data=$exp # It is made by a step of its own, so it cannot lie in the checked data.
  front_end "$@" "$model/rate.conf"
}

# embed <name> <data-dir> <set>: sets $vectors, and $projection to the command that compensates them.
embed() {
  vectors=$out/feats/$1/$3/vectors.scp
  projection=(project-vectors "--mean=$model/$1/mean.vec" "--nap=$model/$1/nap.mat" --length-norm)
  "$steps/per_recording.sh" "$2" make-supervectors "--config=$conf/supervector.conf" "$model/$1/ubm.mdl" \
    "scp:$out/feats/$1/$3/feats.scp" "scp:$vectors"
}

train_compensation() {
  local set=$exp/augmented size
  size=$("$utils/choose_size.py" "--seconds-each=$2" --most=1024 "$data/background")
  "$steps/train_ubm.sh" --num-gauss "$size" "$set" "$out/feats/$1/augmented/feats.scp" "$model/$1/ubm.mdl"
  embed "$1" "$set" augmented
  "$steps/once.sh" average-vectors "scp:$vectors" "$model/$1/mean.vec"
  "$steps/once.sh" --threads $((nj < 4 ? nj : 4)) train-nap "--config=$conf/nap.conf" --num-threads=THREADS \
    "scp:$vectors" "$set/utt2spk" "$model/$1/nap.mat"
  "$steps/once.sh" "${projection[@]}" --allow-silent "--spk2utt=$set/plan/cohort" "scp:$vectors" "ark:$model/$1/cohort.ark"
}

enroll_compensated() {
  local models=$out/models/$2/$1
  embed "$1" "$data/$2" "$2"
  "$steps/per_model.sh" "$data/$2" "${projection[@]}" "--spk2utt=$data/$2/spk2utt" "scp:$vectors" "ark:$models.ark"
  "$steps/once.sh" score-impostors --method=cosine "ark:$models.ark" "ark:$model/$1/cohort.ark" "ark:${models}_impostors.ark"
}

score_compensated() {
  local tests=$out/feats/$1/$4/projected.scp
  embed "$1" "$data/$4" "$4"
  "$steps/per_recording.sh" "$data/$4" "${projection[@]}" "scp:$vectors" "scp:$tests"
  "$steps/score.sh" --method cosine --cohort "$model/$1/cohort.ark" --impostor-scores "$3/$1_impostors.ark" \
    --norm-config "$conf/snorm.conf" "$2" "$data/$4" "$3/$1.ark" "$tests" "$5/$1.txt"
}
