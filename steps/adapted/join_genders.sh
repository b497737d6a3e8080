#!/usr/bin/env bash
# Make DIR/NAME.txt of the scores in DIR/G/NAME.txt, for each gender G in <genders-dir>.
#
# Usage: steps/adapted/join_genders.sh [options] <genders-dir> <DIR/NAME.txt>
. "$(dirname "$0")/../lib/step.sh"

genders=$1 output=$2 parts=()
for dir in "$genders"/*; do parts+=("$(dirname "$output")/${dir##*/}/${output##*/}"); done
"$steps/once.sh" --here true "$utils/concatenate.sh" "${parts[@]}" "$output"
