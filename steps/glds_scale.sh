#!/usr/bin/env bash
# Sum each monomial's square over a background's frames. That is the GLDS kernel's diagonal metric.
#
# Usage: steps/glds_scale.sh [options] <data-dir> <feats.scp> <squares.vec>
config=  # Options for glds-expand
# shellcheck source=steps/lib/step.sh
. "$(dirname "$0")/lib/step.sh"

begin_step "--data=$1" "--table=$2" "$3"
submit "$jobs" "" glds-expand "--config=$config" "--squares=$work/JOB/squares.vec" "scp:$work/JOB/in.scp" ark:/dev/null
cmd=$utils/run.py submit 1 .sum sum-vectors "$work"/*/squares.vec "$made"
end_step
