#!/usr/bin/env bash
# Run a tool that makes one entry from each recording, split into jobs of equal duration.
# The command is written as for one process; its last two arguments are the input scp and the output table.
# An output of scp:X.scp writes archives too, in work/ beside X.scp, which points into them; ark:X.ark is one file.
#
# Usage: steps/per_recording.sh [options] <data-dir> <tool>... <scp:input.scp> <output-table>
#  e.g.: steps/per_recording.sh data/train compute-mfcc scp:data/train/wav.scp scp:mfcc/raw.scp
. "$(dirname "$0")/lib/step.sh"

data=$1 command=("${@:2:$#-3}") input=${*:$#-1:1} output=$(table_file "${!#}") segments=
[[ $input == scp:* ]] || die "the input must be an scp, so that it can be split; got '$input'"
[[ $input != */wav.scp ]] || segments=$(if_there "$data/segments")
whole=("${command[@]}" ${segments:+"--segments=$segments"} "$input" "${!#}")
exit_if_dry_run "${whole[@]}"
run_step "--data=$data" "--table=${input#scp:}" "$output" "${whole[@]}" \
  --each-job "${command[@]}" ${segments:+"--segments=$work/JOB/segments"} "scp:$work/JOB/in.scp" \
  "ark,scp:$work/JOB/out.ark,$work/JOB/out.scp"
