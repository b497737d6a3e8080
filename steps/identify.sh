#!/usr/bin/env bash
# Search an enrolment folder for the speaker of each recording, and print a table of the best people, with the
# probability of each and of none of them. The audio is files and folders, or one data directory.
#
# Usage: steps/identify.sh [options] <exp-dir> <enrolled-dir> <audio>...
#  e.g.: steps/identify.sh --top 3 --prior 0.1 exp/custom enrolled call.wav > result.tsv
# See also: steps/enroll.sh, steps/verify.sh
top=5  # People to give for each recording
prior=0.5  # Probability, before hearing it, that a recording's speaker is on the list
reference=  # Data directory or folder of audio: other people in the case's conditions, to calibrate on
out=  # Folder for the jobs' lists and logs; a cluster's --cmd needs one on a shared disk
split=true  # Look for two voices in each recording, and try each; false takes it as one
channel=  # Side of two-channel audio to read: A or 0, B or 1; or both, to try each
reference_channel=  # Side to read for --reference
run_own_stages=false  # Run the programs that the system holds as stages of its own
mem=  # Memory for each job, such as 4G
. "$(dirname "$0")/lib/base.sh"

exec "$utils/identify.py" "--top=$top" "--prior=$prior" "--out=$out" "--channel=${channel:--1}" \
  "--reference=$reference" "--reference-channel=${reference_channel:--1}" \
  "--split=$split" "--run-own-stages=$run_own_stages" "--cmd=$cmd" "--nj=$nj" "--mem=$mem" -- "$@"
