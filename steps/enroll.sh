#!/usr/bin/env bash
# Enrol new speakers with a trained system. The audio is plain files, or one data directory whose utt2spk
# maps recordings to models. Each plain file is a model named after it, unless --name makes them one.
#
# Usage: steps/enroll.sh [options] <exp-dir> <audio>... <enrolled-dir>
#  e.g.: steps/enroll.sh --name suspect --gender m exp/nfi_tno call1.wav call2.wav enrolled
# See also: steps/verify.sh
name=  # Make one model of this name from all the files
gender=  # m or f; needed if the system tells both apart and the audio has no spk2gender
channel=  # Side of two-channel audio to read: A or 0, B or 1
run_own_stages=false  # Run the programs that the system holds as stages of its own
mem=  # Memory for each job, such as 4G
. "$(dirname "$0")/lib/base.sh"

exec "$utils/enroll.py" "--name=$name" "--gender=$gender" "--channel=${channel:--1}" \
  "--run-own-stages=$run_own_stages" "--cmd=$cmd" "--nj=$nj" "--mem=$mem" -- "$@"
