#!/usr/bin/env bash
# Train a UBM: one job grows it on a subsample, then each final EM iteration is split into jobs.
#
# Usage: steps/train_ubm.sh [options] <data-dir> <feats.scp> <ubm>
num_gauss=512  # Components
num_iters=4  # EM iterations at each size
config=  # Options for train-ubm and est-ubm
# shellcheck source=steps/lib/step.sh
. "$(dirname "$0")/lib/step.sh"

begin_step "--data=$1" "--table=$2" "$3"
cat "$work"/*/in.scp > "$work/all.scp"
submit 1 .grow train-ubm "--config=$config" "--num-gauss=$num_gauss" "--num-iters=$num_iters" --grow-only \
  "scp:$work/all.scp" "$work/0.mdl"
for ((iteration = 0; iteration < num_iters; iteration++)); do
  submit "$jobs" ".acc$iteration" acc-ubm-stats "$work/$iteration.mdl" "scp:$work/JOB/in.scp" "$work/JOB/$iteration.acc"
  stats=()
  for ((job = 1; job <= jobs; job++)); do stats+=("$work/$job/$iteration.acc"); done
  cmd=$utils/run.py submit 1 ".est$iteration" est-ubm "--config=$config" "$work/$iteration.mdl" "${stats[@]}" \
    "$work/$((iteration + 1)).mdl"
done
mv "$work/$num_iters.mdl" "$made"
[ ! -e "$work/$num_iters.mdl.origin" ] || mv "$work/$num_iters.mdl.origin" "$made.origin"
end_step
