#!/usr/bin/env bash
# Make each test's supervector (vectors.scp, beside feats.scp), and compensate it (projected.scp).
#
# Usage: steps/supervector/project.sh [options] <model-dir> <test-dir> <feats-dir>
. "$(dirname "$0")/../lib/step.sh"

model=$1 test=$2 feats=$3
"$steps/per_recording.sh" "$test" make-supervectors "--config=$conf/supervector.conf" "$model/ubm.mdl" \
  "scp:$feats/feats.scp" "scp:$feats/vectors.scp"
"$steps/per_recording.sh" "$test" project-vectors "--mean=$model/mean.vec" "--nap=$model/nap.mat" --length-norm \
  "scp:$feats/vectors.scp" "scp:$feats/projected.scp"
