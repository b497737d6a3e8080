#!/usr/bin/env bash
# Train a UBM. On much data, one job grows it on a subsample, and each final EM iteration is split into jobs.
#
# Usage: steps/train_ubm.sh [options] <data-dir> <feats.scp> <ubm>
num_gauss=512  # Components
num_iters=4  # EM iterations at each size
config=  # Options for train-ubm and est-ubm
. "$(dirname "$0")/lib/step.sh"

data=$1 feats=$2 output=$3
training=(train-ubm ${config:+"--config=$config"} "--num-gauss=$num_gauss" "--num-iters=$num_iters")
exit_if_dry_run "${training[@]}" "scp:$feats" "$output"
# One job is quicker up to these seconds of audio × components: about 6 s of work here, or half an hour beside a queue.
if [ "$cmd" = utils/run.py ]; then small=10000000; else small=3000000000; fi
work=$(begin_step "--data=$data" "--table=$feats" "--split-from=$((small / (num_gauss > 0 ? num_gauss : 1)))" \
  "$output" "${training[@]}" "scp:$feats" "$output")
[ -n "$work" ] || exit 0
ubm=$work/${output##*/}
cat "$work"/*/in.scp > "$work/all.scp"
if [ ! -d "$work/2" ]; then
  submit "$work" "${training[@]}" "scp:$work/all.scp" "$ubm"
else
  submit --label=grow "$work" "${training[@]}" --grow-only "scp:$work/all.scp" "$ubm"
  for ((iteration = 0; iteration < num_iters; iteration++)); do
    submit "--label=acc$iteration" "$work" acc-ubm-stats "$ubm" "scp:$work/JOB/in.scp" "$work/JOB/$iteration.acc"
    submit "--label=est$iteration" --cmd=utils/run.py "$work" est-ubm "--config=$config" \
      "$ubm" "$work"/*/"$iteration.acc" "$ubm"
  done
fi
end_step "$work"
