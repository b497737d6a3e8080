#!/usr/bin/env bash
# Run a command as one job, unless its output, which is its last argument, is current.
# In the command, WORK/ stands for a folder that is kept for as long as the output points into it.
#
# Usage: steps/once.sh [options] <tool>... <output>
#  e.g.: steps/once.sh train-nap ark:background.ark data/background/utt2spk nap.mat
here=false  # Run it on this machine, not through --cmd; for work that is quicker than queueing
threads=1  # Cores to reserve; the command gets this number in place of the word THREADS
. "$(dirname "$0")/lib/step.sh"

command=("${@:1:$#-1}") last=${!#}
output=${last#ark:}
exit_if_dry_run "${command[@]/%=THREADS/=1}" "$last"
job=("${command[@]/%=THREADS/=$threads}" "${last%"$output"}$work/${output##*/}")
for index in "${!command[@]}"; do
  [[ ${job[index]} != WORK/* ]] || job[index]=$work/${job[index]#WORK/}
done
! $here || cmd=utils/run.py
run_step "--threads=$threads" "$output" "${command[@]/%=THREADS/=1}" "$last" --each-job "${job[@]}"
