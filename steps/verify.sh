#!/usr/bin/env bash
# Compare new audio with enrolled speakers, and print a table with a likelihood ratio for each trial.
# The audio is files and folders, or one data directory. Every model meets every recording, unless there are trials.
#
# Usage: steps/verify.sh [options] <exp-dir> <enrolled-dir> <audio>...
#  e.g.: steps/verify.sh exp/nfi_tno enrolled questioned.wav > result.tsv
# See also: steps/enroll.sh, steps/identify.sh
trials=  # File of trials; by default the data directory's, if it has one
p_target=  # Accept or reject at least cost, with this prior probability that the speaker is the same
c_miss=  # With --p-target: the cost of a miss, if not 1
c_fa=  # With --p-target: the cost of a false alarm, if not 1
false_alarm_rate=  # Or accept or reject at this rate on the development set, such as 0.01
report=  # HTML file to write a report of the case to
out=  # Folder to keep the features, logs and scores in; a cluster's --cmd needs one on a shared disk
. "$(dirname "$0")/lib/case.sh"

exec "$utils/verify.py" "--trials=$trials" "--out=$out" "--report=$report" \
  ${p_target:+"--p-target=$p_target"} ${c_miss:+"--c-miss=$c_miss"} ${c_fa:+"--c-fa=$c_fa"} \
  ${false_alarm_rate:+"--false-alarm-rate=$false_alarm_rate"} "${case_options[@]}" -- "$@"
