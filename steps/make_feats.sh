#!/usr/bin/env bash
# One front end: cepstra (raw.scp), the frames to keep (vad.scp), and the processed frames (feats.scp).
# With --ubm, each recording's supervector too (vectors.scp).
#
# Usage: steps/make_feats.sh [options] <data-dir> <speech-dir> <feats-dir>
#  e.g.: steps/make_feats.sh --tool compute-lpcc --config conf/lpcc.conf data/train speech/train feats/lpcc/train
tool=compute-mfcc  # What makes the cepstra
config=  # Its options, NAME.conf, with NAME_vad.conf and NAME_process.conf beside it; by default mfcc.conf
extra_config=  # More options for it, which win
detector=detect-speech  # What chooses the frames to keep; a script of your own gets the same arguments
processor=process-feats  # What turns the kept cepstra into features; a script of your own gets the same arguments
only_vad=false  # Stop at the frames to keep
ubm=  # Go on to make supervectors with this UBM
compress=false  # Have our tools store the cepstra in 16 bits a value, and the features in 8
stream=false  # Store only the last table, unless <feats-dir> holds one of the others already
. "$(dirname "$0")/lib/step.sh"

data=$1 speech=$2 out=$3 config=${config:-$conf/mfcc.conf} raw_form='' feats_form=
if $only_vad; then last=vad; elif [ -n "$ubm" ]; then last=vectors; else last=feats; fi
if $compress; then # Other programs, such as Kaldi's, have no such option.
  case $tool in compute-fbank | compute-lpcc | compute-mfcc | compute-plp) raw_form=--compress=two-byte ;; esac
  [ "$processor" != process-feats ] || feats_form=--compress=features
fi
# A stored table may be the user's own, and only its own step can tell.
if [[ -e $out/raw.scp || $last != vad && -e $out/vad.scp || $last = vectors && -e $out/feats.scp ]]; then stream=false; fi

# Runs a command as a step of its own, or else adds it to the chain that is streamed.
chain=()
apply() { if $stream; then chain+=(${chain[0]+'&&'} "$@"); else "$steps/per_recording.sh" "$data" "$@"; fi; }

apply "$tool" "--config=$config" ${extra_config:+"--config=$extra_config"} ${raw_form:+"$raw_form"} \
  "scp:$speech/audio.scp" "scp:$out/raw.scp"
apply "$detector" "--config=${config%.conf}_vad.conf" "--front-end=$config" "--speech=scp:$speech/speech.scp" \
  "scp:$out/raw.scp" "scp:$out/vad.scp"
[ "$last" = vad ] || apply "$processor" "--config=${config%.conf}_process.conf" ${feats_form:+"$feats_form"} \
  "--vad=scp:$out/vad.scp" "scp:$out/raw.scp" "scp:$out/feats.scp"
[ "$last" != vectors ] ||
  apply make-supervectors "--config=$conf/supervector.conf" "$ubm" "scp:$out/feats.scp" "scp:$out/vectors.scp"
! $stream || "$steps/streamed.sh" "$data" "${chain[@]}"
