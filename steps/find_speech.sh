#!/usr/bin/env bash
# Remove hum and steady tones (audio.scp), then find the speech in what is left (speech.scp), for all front ends.
#
# Usage: steps/find_speech.sh [options] <data-dir> <speech-dir>
tone_remover=remove-tones  # What takes hum and tones out of the audio; a script of your own gets the same arguments
finder=find-speech  # What marks each 10 ms as speech or not; a script of your own gets the same arguments
. "$(dirname "$0")/lib/step.sh"

data=$1 out=$2
"$steps/per_recording.sh" "$data" "$tone_remover" --link-unchanged "scp:$data/wav.scp" "scp:$out/audio.scp"
"$steps/per_recording.sh" "$data" "$finder" "scp:$out/audio.scp" "scp:$out/speech.scp"
