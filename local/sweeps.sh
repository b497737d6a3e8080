# shellcheck shell=bash disable=SC2154,SC2034
# Sourced by egs/nist02: the sweeps behind the paper's Tables 1 to 3 and Figure 1.

# sweep_point <part>...: enrols and scores at the current $num_gauss, $tau and $prior_weight.
sweep_point() {
  local part split
  for split in $splits; do
    for part in "$@"; do
      "${part}_enroll" "${split}_enroll"
      "${part}_score" "$data/${split}_enroll" "$out/models/${split}_enroll$size_tag" "${split}_test" \
        "$exp/sweeps/scores/$split/$num_gauss$kind"
    done
  done
}

sweep_size() (
  kind=
  if [ "$1" != "$num_gauss" ]; then num_gauss=$1 model=$exp/sweeps/model-$1 size_tag=-$1; fi
  say "[$SECONDS s] $1 components"
  map_train
  agmm_train
  tau=25
  sweep_point map agmm
  if [ "$1" = "${sweep_sizes%% *}" ]; then
    for prior_weight in 50 100 200 500 inf; do sweep_point mmi; done
  fi
  if [ "$1" = "${sweep_sizes##* }" ]; then
    for tau in 0 10 50; do sweep_point map agmm; done
  else
    tau=10 # So that the best GMM is sought at every size.
    sweep_point map
  fi
)

sweep_impostors() (
  impostors=background kind=-background model=$exp/sweeps/model-background size_tag=-background tau=25
  find_speech background
  plp_features background
  map_train
  agmm_train
  sweep_point agmm
)

sweeps() {
  local size split background_size=0
  for size in $sweep_sizes; do sweep_size "$size"; done
  if [ -d "$data/background" ]; then
    sweep_impostors
    background_size=$num_gauss
  fi
  for split in $splits; do
    results+=$'\n\n'$("$root/local/sweep_tables.py" "--config=$conf/costs_nist.conf" "--set-name=$split" \
      "--sizes=$sweep_sizes" "--background-size=$background_size" "$data" "$exp/sweeps/scores/$split" "$exp/sweeps")
  done
}
