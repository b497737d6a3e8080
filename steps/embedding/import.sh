#!/usr/bin/env bash
# Copy a data directory's vectors into <feats-dir>/vectors.scp, from a table that may hold other sets' too.
#
# Usage: steps/embedding/import.sh [options] <table.scp> <data-dir> <feats-dir>
. "$(dirname "$0")/../lib/step.sh"

table=$1 data=$2 feats=$3
"$steps/per_recording.sh" "$data" copy-table --kind=vector "scp:$table" "scp:$feats/vectors.scp"
