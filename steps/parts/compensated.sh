# shellcheck shell=bash disable=SC2154
# A channel-compensated scorer: one vector for each recording, a soft NAP learnt on the augmented background,
# cosine scoring and adaptive S-norm. Its name picks its front end's files in conf/.

# compensated_part <name> <front-end tool> <supervector|glds> [seconds of background for each UBM component]
compensated_part() {
  eval "$1_sets() { echo augmented; }
    $1_features() { front_end $2 $1 \"\$1\" \"\$model/rate.conf\"; }
    $1_train() { train_compensation $1 $3 ${4-}; }
    $1_enroll() { enroll_compensated $1 $3 \"\$@\"; }
    $1_score() { score_compensated $1 $3 \"\$@\"; }"
}

# embed <name> <kind> <data-dir> <set>: sets $vectors.
embed() {
  local tool=(make-supervectors "--config=$conf/supervector.conf" "$model/$1/ubm.mdl")
  [ "$2" = supervector ] || tool=(glds-expand "--config=$conf/glds.conf")
  vectors=$out/feats/$1/$4/vectors.scp
  "$steps/per_recording.sh" "$3" "${tool[@]}" "scp:$out/feats/$1/$4/feats.scp" "scp:$vectors"
}

# Sets $scale to the option for the kind of vector, and $projection to the whole command.
use_projection() {
  scale=--scale=
  [ "$2" = supervector ] || scale+=$model/$1/squares.vec
  projection=(project-vectors "--mean=$model/$1/mean.vec" "$scale" "--nap=$model/$1/nap.mat" --length-norm)
}

train_compensation() {
  local set=$exp/augmented frames=$out/feats/$1/augmented/feats.scp size
  if [ "$2" = supervector ]; then
    size=$("$utils/choose_size.py" "--seconds-each=$3" --most=1024 "$data/background")
    "$steps/train_ubm.sh" --num-gauss "$size" "$set" "$frames" "$model/$1/ubm.mdl"
  else
    "$steps/glds_scale.sh" --config "$conf/glds.conf" "$set" "$frames" "$model/$1/squares.vec"
  fi
  embed "$1" "$2" "$set" augmented
  use_projection "$1" "$2"
  "$steps/once.sh" average-vectors "scp:$vectors" "$model/$1/mean.vec"
  "$steps/once.sh" --threads $((nj < 4 ? nj : 4)) train-nap "--config=$conf/nap.conf" --num-threads=THREADS "$scale" \
    "scp:$vectors" "$set/utt2spk" "$model/$1/nap.mat"
  "$steps/once.sh" "${projection[@]}" "--spk2utt=$set/plan/cohort" "scp:$vectors" "ark:$model/$1/cohort.ark"
}

enroll_compensated() {
  local models=$out/models/$3/$1.ark
  embed "$1" "$2" "$data/$3" "$3"
  use_projection "$1" "$2"
  "$steps/per_model.sh" "$data/$3" "${projection[@]}" "--spk2utt=$data/$3/spk2utt" "scp:$vectors" "ark:$models"
  "$steps/once.sh" score-impostors --method=cosine "ark:$models" "ark:$model/$1/cohort.ark" "ark:${models%.ark}_impostors.ark"
}

score_compensated() {
  local tests=$out/feats/$1/$5/projected.scp
  embed "$1" "$2" "$data/$5" "$5"
  use_projection "$1" "$2"
  "$steps/per_recording.sh" "$data/$5" "${projection[@]}" "scp:$vectors" "scp:$tests"
  "$steps/score.sh" --method cosine --cohort "$model/$1/cohort.ark" --impostor-scores "$4/$1_impostors.ark" \
    --norm-config "$conf/snorm.conf" "$3" "$data/$5" "$4/$1.ark" "$tests" "$6/$1.txt"
}
