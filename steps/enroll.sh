#!/usr/bin/env bash
# Add people to an enrolment folder, or recordings to people who are in it; or list or remove them.
# The audio is files and folders, or one data directory whose utt2spk maps recordings to models. Each file
# is a model named after it, unless --name or --per-folder joins them. --list and --remove take no audio.
#
# Usage: steps/enroll.sh [options] <exp-dir> [audio...] <enrolled-dir>
#  e.g.: steps/enroll.sh --name suspect --gender m exp/nfi_tno call1.wav call2.wav enrolled
#        steps/enroll.sh --remove suspect exp/nfi_tno enrolled
# See also: steps/verify.sh, steps/identify.sh
name=  # All the audio is of the model of this name, which may be in the folder already
per_folder=false  # Each folder that is given holds one person's audio, and names the model
person=  # Whose the models are, if a person has several
gender=  # m or f; needed for a new model if the system tells both apart and the audio has no spk2gender
channel=  # Side of two-channel audio to read: A or 0, B or 1
voice=  # Enrol this one of a recording's two voices: 1 is heard first, and 2 is the other
split=true  # Refuse a recording with two clear voices; false takes it as one
replace=false  # Discard the earlier recordings of these models
list=false  # Print a table of the folder's models
remove=  # Remove this person or model, and all that was derived from their voice
run_own_stages=false  # Run the programs that the system holds as stages of its own
mem=  # Memory for each job, such as 4G
. "$(dirname "$0")/lib/base.sh"

exec "$utils/enroll.py" "--name=$name" "--per-folder=$per_folder" "--person=$person" "--gender=$gender" \
  "--channel=${channel:--1}" "--replace=$replace" "--list=$list" "--remove=$remove" \
  "--voice=${voice:-0}" "--split=$split" "--run-own-stages=$run_own_stages" "--cmd=$cmd" "--nj=$nj" "--mem=$mem" -- "$@"
