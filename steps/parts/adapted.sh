# shellcheck shell=bash disable=SC2154
# Longworth and Gales's three scorers. For each gender they share a UBM that is trained on the enrolment data.
#   map   iterated MAP
#   mmi   MMI-MAP, scored against the composite of the speaker models
#   agmm  augmented GMMs
# A sweep sets $tau or $prior_weight, which override conf/, and $size_tag. They become part of the files' names.
tau='' prior_weight='' size_tag=''

plp_features() { front_end compute-plp plp "$1"; }

# each_gender <enroll-dir> <set> <function> [argument]...
# The function finds $gender, its data in $subset, the set's features in $frames, and what was trained for it in
# $trained. Speakers who are enrolled after the run use what was trained on the evaluation's enrolment.
each_gender() {
  local gender subset trained frames=$out/feats/plp/$2/feats.scp split=eval
  [[ $2 != dev_* ]] || split=dev
  "$steps/once.sh" --here true "$utils/split_by_gender.py" "$1" "$data/$2" "$out/by_gender/$2"
  for subset in "$out/by_gender/$2"/*; do
    gender=${subset##*/} trained=$model/$split/${subset##*/}
    "${@:3}"
  done
}

each_enrolment() {
  local split
  for split in $splits; do each_gender "$data/${split}_enroll" "${split}_enroll" "$@" "${split}_enroll"; done
}

train_gender_ubm() { "$steps/train_ubm.sh" --num-gauss "$num_gauss" "$subset" "$frames" "$trained/ubm.mdl"; }

# adapt <name> <models-dir>: MAP by conf/map_NAME.conf, into $adapted.
adapt() {
  adapted=$2/$gender/map-${tau:-$1}.ark
  "$steps/per_model.sh" "$subset" map-adapt "--config=$conf/map_$1.conf" ${tau:+"--relevance=$tau"} \
    "--spk2utt=$subset/spk2utt" "$trained/ubm.mdl" "scp:$frames" "ark:$adapted"
}

# discriminate <models-dir> <name> <tool> [option]...: trains each MAP model against other speakers.
discriminate() {
  adapt base "$1"
  "$steps/per_model.sh" "$subset" "${@:3}" "--only=$subset/spk2utt" "--utt2spk=$subset/utt2spk" \
    "--model2spk=$(if_there "$subset/model2spk")" "$trained/ubm.mdl" "ark:$adapted" "scp:$frames" \
    "ark:$1/$gender/$2.ark"
}

# score_genders <enroll-dir> <models-dir> <test-set> <scores.txt> <models-name> [score.sh option]...
score_genders() {
  local files=()
  each_gender "$1" "$3" score_gender "$@"
  "$steps/once.sh" --here true "$utils/concatenate.sh" "${files[@]}" "$4"
}

score_gender() {
  files+=("${4%/*}/$gender/${4##*/}")
  "$steps/score.sh" --ubm "$trained/ubm.mdl" "${@:6}" "$1" "$subset" "$2/$gender/$5.ark" "$frames" "${4%/*}/$gender/${4##*/}"
}

map_sets() { :; }
map_features() { plp_features "$1"; }
map_train() { each_enrolment train_gender_ubm; }
map_enroll() { each_gender "$data/$1" "$1" adapt gmm "$out/models/$1$size_tag"; }
map_score() { score_genders "$1" "$2" "$3" "$4/gmm${tau:+-$tau}.txt" "map-${tau:-gmm}"; }

mmi_sets() { :; }
mmi_features() { :; }
mmi_train() { :; }

mmi_enroll() {
  each_gender "$data/$1" "$1" discriminate "$out/models/$1$size_tag" "mmi$prior_weight" \
    mmi-adapt "--config=$conf/mmi.conf" ${prior_weight:+"--prior-weight=$prior_weight"}
}

mmi_score() { score_genders "$1" "$2" "$3" "$4/mmi${prior_weight:+-$prior_weight}.txt" "mmi$prior_weight" --composite-scale 0.001; }

agmm_sets() { [ "$impostors" = enrolment ] || echo background; }
agmm_features() { plp_features "$1"; }
agmm_train() { each_enrolment keep_impostors; }

# Every later enrolment needs the impostors, so they are kept with the trained files.
keep_impostors() {
  local set=$1 source=$subset
  if [ "$impostors" = background ]; then
    set=background source=$out/by_gender/background/$gender
    "$steps/once.sh" --here true "$utils/split_by_gender.py" "$data/$set" "$data/$set" "$out/by_gender/$set"
  fi
  "$steps/per_recording.sh" "$source" copy-table "scp:$out/feats/plp/$set/feats.scp" "ark:$trained/impostors.ark"
  "$steps/once.sh" --here true cp "$data/$set/utt2person" "$trained/impostor_utt2spk"
}

augment() {
  discriminate "$1" "agmm$tau" agmm-train "--config=$conf/agmm.conf" "--impostors=ark:$trained/impostors.ark" \
    "--impostor-utt2spk=$trained/impostor_utt2spk"
}

agmm_enroll() { each_gender "$data/$1" "$1" augment "$out/models/$1$size_tag"; }
agmm_score() { score_genders "$1" "$2" "$3" "$4/agmm${tau:+-$tau}.txt" "agmm$tau" --method agmm; }
