#!/usr/bin/env bash
# Search an enrolment folder for the speaker of each recording, and print a table of the best people, with the
# probability of each and of none of them. The audio is files and folders, or one data directory.
#
# Usage: steps/identify.sh [options] <exp-dir> <enrolled-dir> <audio>...
#  e.g.: steps/identify.sh --top 3 --prior 0.1 exp/custom enrolled call.wav > result.tsv
# See also: steps/enroll.sh, steps/verify.sh
top=5  # People to give for each recording
prior=0.5  # Probability, before hearing it, that a recording's speaker is on the list
out=  # Folder for the jobs' lists and logs; a cluster's --cmd needs one on a shared disk
. "$(dirname "$0")/lib/case.sh"

exec "$utils/identify.py" "--top=$top" "--prior=$prior" "--out=$out" "${case_options[@]}" -- "$@"
