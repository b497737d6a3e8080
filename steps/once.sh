#!/usr/bin/env bash
# Run a command as one job, unless its output, which is its last argument, is current.
# In the command, WORK/ stands for a folder that is kept for as long as the output points into it.
#
# Usage: steps/once.sh [options] <tool>... <output>
#  e.g.: steps/once.sh train-nap ark:background.ark data/background/utt2spk nap.mat
here=false  # Run it on this machine, not through --cmd; for work that is quicker than queueing
threads=1  # Cores to reserve; the command gets this number in place of the word THREADS
# shellcheck source=steps/lib/step.sh
. "$(dirname "$0")/lib/step.sh"

command=("${@:1:$#-1}") last=${!#}
file=${last#ark:}

begin_step "$file" "${command[@]}"
for index in "${!command[@]}"; do
  case ${command[index]} in
    WORK/*) command[index]=$work/${command[index]#WORK/} ;;
    *=THREADS) command[index]=${command[index]%THREADS}$threads ;;
  esac
done
! $here || cmd=$utils/run.py
submit 1 "" "${command[@]}" "${last%"$file"}$made"
end_step
