#!/usr/bin/env bash
# Check an experiment's data directories, and copy them in the form that the other steps read.
#
# Usage: steps/prepare_data.sh [options] <source-dir> <data-dir>
evaluation=  # Folder of eval_enroll and eval_test, if they are not in the source
channel=-1  # Side of two-channel audio to read: A or 0, B or 1; -1 expects mono
needs_background=true  # The system cannot be trained without background/
needs_audio=true  # The system reads the audio; if not, none is opened, and directories need no wav.scp
trains_on_enrolment=false  # The system trains on the enrolment, so no test may share its audio
allow_overlap=false  # Go on if an evaluated person is also in a training role
calibrated_on=  # File of the people in an earlier run's development set
. "$(dirname "$0")/lib/step.sh"

source=$1 output=$2
[ -d "$source" ] || die "there is no folder $source"
command=("$utils/prepare_data.py" "--evaluation=$evaluation" "--channel=$channel"
  "--needs-background=$needs_background" "--needs-audio=$needs_audio" "--trains-on-enrolment=$trains_on_enrolment"
  "--allow-overlap=$allow_overlap" "--calibrated-on=$calibrated_on")
# The source may hold other things, even the experiment itself, so only its roles are inputs.
inputs=("$source"/{description,background,ubm,channels,svm_background,cohort,reference,{dev,eval}_{enroll,test}}
  "$evaluation" "$calibrated_on")
exit_if_dry_run "${command[@]}" "$source" "$output"
work=$(begin_step "--inputs=${#inputs[@]}" "$output" "${inputs[@]}" "${command[@]}" "$source" "$output")
[ -n "$work" ] || exit 0
"${command[@]}" "$source" "$work/${output##*/}"
end_step "$work"
