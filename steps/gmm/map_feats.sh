#!/usr/bin/env bash
# Map each recording's feats.scp from its likeliest channel to the root, as mapped.scp.
#
# Usage: steps/gmm/map_feats.sh [options] <gmm-dir> <data-dir> <feats-dir>
. "$(dirname "$0")/../lib/step.sh"

gmm=$1 data=$2 feats=$3
"$steps/per_recording.sh" "$data" map-features "$gmm/root.mdl" "ark:$gmm/channels.ark" \
  "scp:$feats/feats.scp" "scp:$feats/mapped.scp"
