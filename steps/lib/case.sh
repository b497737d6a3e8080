# shellcheck shell=bash disable=SC2034
# Sourced by verify.sh and identify.sh: the options that they share, and those as words for their programs.
reference=  # Data directory or folder of audio: other people in the case's conditions, to calibrate on
split=true  # Look for two voices in each recording, and try each; false takes it as one
channel=  # Side of two-channel audio to read: A or 0, B or 1; or both, to try each
reference_channel=  # Side to read for --reference
run_own_stages=false  # Run the programs that the system holds as stages of its own
mem=  # Memory for each job, such as 4G
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=steps/lib/base.sh
. "${BASH_SOURCE[0]%/*}/base.sh"

case_options=("--reference=$reference" "--reference-channel=${reference_channel:--1}" "--channel=${channel:--1}"
  "--split=$split" "--run-own-stages=$run_own_stages" "--cmd=$cmd" "--nj=$nj" "--mem=$mem")
