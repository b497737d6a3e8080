#!/usr/bin/env bash
# The systems of one size in local/sweeps.sh. Their scores go into sweeps/scores/<split>/<label>.
#
# Usage: local/sweep.sh [options] <exp-dir> <split> <label> <impostor-set> <model-dir>
num_gauss=128  # Components of each gender's UBM
gmm_taus=  # Relevance factors of the GMMs
agmm_taus=  # Relevance factors of the A-GMMs
prior_weights=  # MMI-MAP's prior weights; it starts from the models of the relevance factor 25
. "$(dirname "$0")/../steps/lib/step.sh"

exp=$1 split=$2 label=$3 impostors=$4 model=$5
enroll=${split}_enroll test=${split}_test data=$exp/data by_gender=$exp/by_gender plp=$exp/feats/plp
models=$exp/models/$enroll-$label scores=$exp/sweeps/scores/$split/$label systems=()

# spawn_enrolment <models' name> [option of steps/adapted/enroll.sh]...
spawn_enrolment() {
  spawn "$steps/adapted/enroll.sh" "${@:2}" "$model" "$by_gender/$enroll" "$plp/$enroll/feats.scp" "$models" "$1"
}

# spawn_scoring <models' name> <system> [option of steps/score.sh]...
spawn_scoring() {
  for dir in "$by_gender/$test"/*; do
    spawn "$steps/score.sh" "${@:3}" --ubm "$model/${dir##*/}/ubm.mdl" "$data/$enroll" "$dir" \
      "$models/${dir##*/}/$1.ark" "$plp/$test/feats.scp" "$scores/${dir##*/}/$2.txt"
  done
  systems+=("$2")
}

for dir in "$by_gender/$enroll"/*; do
  trained=$model/${dir##*/}
  spawn "$steps/train_ubm.sh" --num-gauss "$num_gauss" "$dir" "$plp/$enroll/feats.scp" "$trained/ubm.mdl"
  spawn "$steps/adapted/copy_impostors.sh" "$by_gender/$impostors/${dir##*/}" "$data/$impostors/utt2person" \
    "$plp/$impostors/feats.scp" "$trained"
done
wait_for_spawned

for tau in $gmm_taus; do spawn_enrolment "map-$tau" --config "$conf/map_gmm.conf" --option "--relevance=$tau"; done
for tau in $agmm_taus; do spawn_enrolment "base-$tau" --config "$conf/map_base.conf" --option "--relevance=$tau"; done
wait_for_spawned

for tau in $agmm_taus; do spawn_enrolment "agmm$tau" --method agmm --config "$conf/agmm.conf" --start "base-$tau"; done
for weight in $prior_weights; do
  spawn_enrolment "mmi$weight" --method mmi --config "$conf/mmi.conf" --option "--prior-weight=$weight" --start base-25
done
wait_for_spawned

for tau in $gmm_taus; do spawn_scoring "map-$tau" "gmm-$tau"; done
for tau in $agmm_taus; do spawn_scoring "agmm$tau" "agmm-$tau" --method agmm; done
for weight in $prior_weights; do spawn_scoring "mmi$weight" "mmi-$weight" --composite-scale 0.001; done
wait_for_spawned
for system in "${systems[@]}"; do "$steps/adapted/join_genders.sh" "$by_gender/$test" "$scores/$system.txt"; done
