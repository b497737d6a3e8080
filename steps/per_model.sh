#!/usr/bin/env bash
# Run a tool that makes one entry for each speaker or model, split into jobs of equal duration.
# The command is written as for one process. Each job gets its share in place of the data's spk2utt.
#
# Usage: steps/per_model.sh [options] <data-dir> <tool>... <output-table>
#  e.g.: steps/per_model.sh data/enroll map-adapt --spk2utt=data/enroll/spk2utt ubm.mdl scp:feats.scp ark:models.ark
. "$(dirname "$0")/lib/step.sh"

data=$1 command=("${@:2:$#-2}") output=$(table_file "${!#}")
exit_if_dry_run "${@:2}"
for index in "${!command[@]}"; do
  [[ ${command[index]} != --*="$data/spk2utt" ]] || command[index]=${command[index]%%=*}=$work/JOB/spk2utt
done
run_step "--data=$data" --by=model "$output" "${@:2}" \
  --each-job "${command[@]}" "ark,scp:$work/JOB/out.ark,$work/JOB/out.scp"
