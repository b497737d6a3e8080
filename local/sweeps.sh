#!/usr/bin/env bash
# The sweeps behind Longworth and Gales's Tables 1 to 3 and Figure 1, on dev or eval of a run of egs/nist02.
#
# Usage: local/sweeps.sh [options] <exp-dir> <split>
sizes="128 256 512 1024"  # Table 2's sizes; Table 1 uses the first, and Table 3 the last
num_gauss=128  # The run's own size, whose UBMs serve again
impostors=enrolment  # The run's own impostors: enrolment or background
. "$(dirname "$0")/../steps/lib/step.sh"

exp=$1 split=$2 data=$1/data

if [ "$impostors" = enrolment ]; then others=${split}_enroll; else others=background; fi
for size in $sizes; do
  gmm_taus="10 25" agmm_taus=25 prior_weights= # With τ = 10, the best GMM is sought at every size.
  [ "$size" != "${sizes%% *}" ] || prior_weights="50 100 200 500 inf"
  [ "$size" != "${sizes##* }" ] || gmm_taus="0 10 25 50" agmm_taus="0 10 25 50"
  if [ "$size" = "$num_gauss" ]; then model=$exp/model/$split; else model=$exp/sweeps/model-$size/$split; fi
  spawn "$root/local/sweep.sh" --num-gauss "$size" --gmm-taus "$gmm_taus" --agmm-taus "$agmm_taus" \
    --prior-weights "$prior_weights" "$exp" "$split" "$size" "$others" "$model"
done
background_size=0
if [ -d "$data/background" ]; then
  spawn "$root/local/sweep.sh" --num-gauss "$num_gauss" --agmm-taus 25 \
    "$exp" "$split" "$num_gauss-background" background "$exp/sweeps/model-$num_gauss-background/$split"
  background_size=$num_gauss
fi
wait_for_spawned
publish "tables-$split" "$root/local/sweep_tables.py" "--config=$conf/costs_nist.conf" "--set-name=$split" \
  "--sizes=$sizes" "--background-size=$background_size" "$data" "$exp/sweeps/scores/$split" "$exp/sweeps"
