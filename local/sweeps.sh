#!/usr/bin/env bash
# The sweeps behind Longworth and Gales's Tables 1 to 3 and Figure 1, on dev or eval of a run of egs/nist02.
#
# Usage: local/sweeps.sh [options] <exp-dir> <split>
sizes="128 256 512 1024"  # Table 2's sizes; Table 1 uses the first, and Table 3 the last
num_gauss=128  # The run's own size, whose UBMs serve again
impostors=enrolment  # The run's own impostors: enrolment or background
. "$(dirname "$0")/../steps/lib/step.sh"

exp=$1 split=$2 enroll=$2_enroll test=$2_test data=$1/data by_gender=$1/by_gender plp=$1/feats/plp

# sweep <label> <size> <impostor-set> <GMMs' τs> <A-GMMs' τs> <MMI-MAP's prior weights>
sweep() {
  local label=$1 size=$2 impostor_set=$3 gmm_taus=$4 agmm_taus=$5 prior_weights=$6 tau weight
  local model=$exp/sweeps/model-$label/$split models=$exp/models/$enroll-$label scores=$exp/sweeps/scores/$split/$label
  if [ "$label" = "$num_gauss" ]; then model=$exp/model/$split; fi
  local enrolment=("$model" "$by_gender/$enroll" "$plp/$enroll/feats.scp" "$models")
  local trials=("$model" "$data/$enroll" "$by_gender/$test" "$models") tests=$plp/$test/feats.scp
  say "$split: $label components"
  "$steps/adapted/train.sh" --num-gauss "$size" "$data/$enroll" "$data/$impostor_set" "$by_gender" "$plp" "$model"
  for tau in $gmm_taus; do
    "$steps/adapted/enroll.sh" --config "$conf/map_gmm.conf" --option "--relevance=$tau" "${enrolment[@]}" "map-$tau"
    "$steps/adapted/score.sh" "${trials[@]}" "map-$tau" "$tests" "$scores/gmm-$tau.txt"
  done
  for tau in $agmm_taus; do
    "$steps/adapted/enroll.sh" --config "$conf/map_base.conf" --option "--relevance=$tau" "${enrolment[@]}" "base-$tau"
    "$steps/adapted/enroll.sh" --method agmm --config "$conf/agmm.conf" --start "base-$tau" "${enrolment[@]}" "agmm$tau"
    "$steps/adapted/score.sh" --method agmm "${trials[@]}" "agmm$tau" "$tests" "$scores/agmm-$tau.txt"
  done
  for weight in $prior_weights; do
    "$steps/adapted/enroll.sh" --method mmi --config "$conf/mmi.conf" --option "--prior-weight=$weight" \
      --start base-25 "${enrolment[@]}" "mmi$weight"
    "$steps/adapted/score.sh" --composite-scale 0.001 "${trials[@]}" "mmi$weight" "$tests" "$scores/mmi-$weight.txt"
  done
}

for size in $sizes; do
  gmm_taus="10 25" agmm_taus=25 prior_weights= # With τ = 10, the best GMM is sought at every size.
  [ "$size" != "${sizes%% *}" ] || prior_weights="50 100 200 500 inf"
  [ "$size" != "${sizes##* }" ] || gmm_taus="0 10 25 50" agmm_taus="0 10 25 50"
  sweep "$size" "$size" "${impostors/enrolment/$enroll}" "$gmm_taus" "$agmm_taus" "$prior_weights"
done
background_size=0
if [ -d "$data/background" ]; then
  sweep "$num_gauss-background" "$num_gauss" background "" 25 ""
  background_size=$num_gauss
fi
publish "tables-$split" "$root/local/sweep_tables.py" "--config=$conf/costs_nist.conf" "--set-name=$split" \
  "--sizes=$sizes" "--background-size=$background_size" "$data" "$exp/sweeps/scores/$split" "$exp/sweeps"
