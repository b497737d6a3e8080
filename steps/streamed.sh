#!/usr/bin/env bash
# As per_recording.sh, for several commands with '&&' between them, of which the first reads audio. Each job takes
# its recordings through all of them, a few at a time, and only the last command's table is stored.
#
# Usage: steps/streamed.sh [options] <data-dir> <tool>... <output-table>
#  e.g.: steps/streamed.sh data/train compute-mfcc scp:audio.scp scp:raw.scp '&&' process-feats scp:raw.scp scp:feats.scp
. "$(dirname "$0")/lib/step.sh"

data=$1 commands=("${@:2}") output=$(table_file "${!#}") command=() audio=
for word in "${commands[@]}" '&&'; do
  if [ "$word" != '&&' ]; then command+=("$word") && continue; fi
  [ ${#command[@]} -ge 3 ] || die "each command needs a program, an input and an output"
  audio=${audio:-${command[${#command[@]} - 2]}}
  ! $dry_run || (exit_if_dry_run "${command[@]}") || exit # In bash 3.2, set -e passes over a subshell.
  command=()
done
! $dry_run || exit 0
[[ $audio == scp:* ]] || die "the first command's input must be an scp, so that it can be split; got '$audio'"
[[ $audio != */wav.scp || ! -e $data/segments ]] || die "$data has segments, so read steps/find_speech.sh's audio.scp"
run_step "--data=$data" "--table=${audio#scp:}" "$output" "${commands[@]}" \
  --each-job "$utils/stream.py" "$work/JOB/in.scp" "ark,scp:$work/JOB/out.ark,$work/JOB/out.scp" "${commands[@]}"
