#!/usr/bin/env bash
# Embed the speech of each recording with an ONNX model, into <feats-dir>/vectors.scp.
#
# Usage: steps/embedding/extract.sh [options] <model.onnx> <data-dir> <speech-dir> <feats-dir>
extra_config=  # More options for extract-embeddings, which win over network.conf
. "$(dirname "$0")/../lib/step.sh"

network=$1 data=$2 speech=$3 feats=$4
"$steps/per_recording.sh" "$data" extract-embeddings "--config=$conf/network.conf" \
  ${extra_config:+"--config=$extra_config"} "--speech=scp:$speech/speech.scp" "$network" \
  "scp:$speech/audio.scp" "scp:$feats/vectors.scp"
