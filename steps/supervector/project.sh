#!/usr/bin/env bash
# Compensate each test's supervector: from vectors.scp to projected.scp, in <feats-dir>.
#
# Usage: steps/supervector/project.sh [options] <model-dir> <test-dir> <feats-dir>
. "$(dirname "$0")/../lib/step.sh"

model=$1 test=$2 feats=$3
"$steps/per_recording.sh" "$test" project-vectors "--mean=$model/mean.vec" "--nap=$model/nap.mat" --length-norm \
  --compress=two-byte "scp:$feats/vectors.scp" "scp:$feats/projected.scp"
