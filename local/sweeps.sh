#!/usr/bin/env bash
# The sweeps behind Longworth and Gales's Tables 1 to 3 and Figure 1, on dev or eval of a run of egs/nist02.
#
# Usage: local/sweeps.sh [options] <exp-dir> <split>
sizes="128 256 512 1024"  # Table 2's sizes; Table 1 uses the first, and Table 3 the last
num_gauss=128  # The run's own size, whose UBMs serve again
impostors=enrolment  # The run's own impostors: enrolment or background
. "$(dirname "$0")/../steps/lib/step.sh"

exp=$1 split=$2 enroll=$2_enroll test=$2_test data=$1/data by_gender=$1/by_gender plp=$1/feats/plp

# score_genders <model-dir> <models-dir> <models' name> <scores.txt> [option of steps/score.sh]...
score_genders() {
  local model=$1 models=$2 name=$3 output=$4 dir
  for dir in "$by_gender/$test"/*; do
    "$steps/score.sh" "${@:5}" --ubm "$model/${dir##*/}/ubm.mdl" "$data/$enroll" "$dir" "$models/${dir##*/}/$name.ark" \
      "$plp/$test/feats.scp" "${output%/*}/${dir##*/}/${output##*/}"
  done
  "$steps/adapted/join_genders.sh" "$by_gender/$test" "$output"
}

# sweep <label> <size> <impostor-set> <GMMs' τs> <A-GMMs' τs> <MMI-MAP's prior weights>
sweep() {
  local label=$1 size=$2 impostor_set=$3 gmm_taus=$4 agmm_taus=$5 prior_weights=$6 tau weight dir
  local model=$exp/sweeps/model-$label/$split models=$exp/models/$enroll-$label scores=$exp/sweeps/scores/$split/$label
  if [ "$label" = "$num_gauss" ]; then model=$exp/model/$split; fi
  local enrolment=("$model" "$by_gender/$enroll" "$plp/$enroll/feats.scp" "$models")
  say "$split: $label components"
  for dir in "$by_gender/$enroll"/*; do
    "$steps/train_ubm.sh" --num-gauss "$size" "$dir" "$plp/$enroll/feats.scp" "$model/${dir##*/}/ubm.mdl"
    "$steps/per_recording.sh" "$by_gender/$impostor_set/${dir##*/}" copy-table "scp:$plp/$impostor_set/feats.scp" \
      "ark:$model/${dir##*/}/impostors.ark"
    "$steps/once.sh" --here true cp "$data/$impostor_set/utt2person" "$model/${dir##*/}/impostor_utt2spk"
  done
  for tau in $gmm_taus; do
    "$steps/adapted/enroll.sh" --config "$conf/map_gmm.conf" --option "--relevance=$tau" "${enrolment[@]}" "map-$tau"
    score_genders "$model" "$models" "map-$tau" "$scores/gmm-$tau.txt"
  done
  for tau in $agmm_taus; do
    "$steps/adapted/enroll.sh" --config "$conf/map_base.conf" --option "--relevance=$tau" "${enrolment[@]}" "base-$tau"
    "$steps/adapted/enroll.sh" --method agmm --config "$conf/agmm.conf" --start "base-$tau" "${enrolment[@]}" "agmm$tau"
    score_genders "$model" "$models" "agmm$tau" "$scores/agmm-$tau.txt" --method agmm
  done
  for weight in $prior_weights; do
    "$steps/adapted/enroll.sh" --method mmi --config "$conf/mmi.conf" --option "--prior-weight=$weight" \
      --start base-25 "${enrolment[@]}" "mmi$weight"
    score_genders "$model" "$models" "mmi$weight" "$scores/mmi-$weight.txt" --composite-scale 0.001
  done
}

if [ "$impostors" = enrolment ]; then others=$enroll; else others=background; fi
for size in $sizes; do
  gmm_taus="10 25" agmm_taus=25 prior_weights= # With τ = 10, the best GMM is sought at every size.
  [ "$size" != "${sizes%% *}" ] || prior_weights="50 100 200 500 inf"
  [ "$size" != "${sizes##* }" ] || gmm_taus="0 10 25 50" agmm_taus="0 10 25 50"
  sweep "$size" "$size" "$others" "$gmm_taus" "$agmm_taus" "$prior_weights"
done
background_size=0
if [ -d "$data/background" ]; then
  sweep "$num_gauss-background" "$num_gauss" background "" 25 ""
  background_size=$num_gauss
fi
publish "tables-$split" "$root/local/sweep_tables.py" "--config=$conf/costs_nist.conf" "--set-name=$split" \
  "--sizes=$sizes" "--background-size=$background_size" "$data" "$exp/sweeps/scores/$split" "$exp/sweeps"
