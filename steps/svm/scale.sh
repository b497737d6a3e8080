#!/usr/bin/env bash
# Sum each monomial's square over a background's frames. That is the GLDS kernel's diagonal metric.
#
# Usage: steps/svm/scale.sh [options] <data-dir> <feats.scp> <squares.vec>
config=  # Options for glds-expand
. "$(dirname "$0")/../lib/step.sh"

data=$1 feats=$2 output=$3
whole=(glds-expand "--config=$config" "--squares=$output" "scp:$feats" ark:/dev/null)
exit_if_dry_run "${whole[@]}"
work=$(begin_step "--data=$data" "--table=$feats" "$output" "${whole[@]}")
[ -n "$work" ] || exit 0
submit "$work" glds-expand "--config=$config" "--squares=$work/JOB/squares.vec" "scp:$work/JOB/in.scp" ark:/dev/null
submit --label=sum --cmd=utils/run.py "$work" sum-vectors "$work"/*/squares.vec "$work/${output##*/}"
end_step "$work"
