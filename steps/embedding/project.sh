#!/usr/bin/env bash
# Normalise each test's embedding: from vectors.scp to projected.scp, in <feats-dir>.
#
# Usage: steps/embedding/project.sh [options] <test-dir> <feats-dir>
transform=  # The back end, from steps/embedding/train.sh
. "$(dirname "$0")/../lib/step.sh"

test=$1 feats=$2
"$steps/per_recording.sh" "$test" project-vectors ${transform:+"--transform=$transform"} --length-norm \
  "scp:$feats/vectors.scp" "scp:$feats/projected.scp"
