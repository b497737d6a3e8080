#!/usr/bin/env bash
# Write the seconds of speech that a front end kept in each model of an enrolment, or in each test.
#
# Usage: steps/measure_speech.sh [options] <front-end.conf> <data-dir> <vad.scp> <seconds-file>
. "$(dirname "$0")/lib/step.sh"

front_end=$1 data=$2 vad=$3 output=$4 spk2utt=
[ -f "$data/trials" ] || spk2utt=$data/spk2utt
"$steps/once.sh" --here true measure-speech "--front-end=$front_end" ${spk2utt:+"--spk2utt=$spk2utt"} "scp:$vad" "$output"
