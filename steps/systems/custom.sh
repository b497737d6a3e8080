# shellcheck shell=bash disable=SC2034,SC2154
# Compensated scorers on five unlike front ends, fused by logistic regression.
# shellcheck source=steps/parts/compensated.sh
. "$steps/parts/compensated.sh"

compensated_part envelope compute-mfcc 40
compensated_part detail compute-mfcc 80
compensated_part low compute-mfcc 80
compensated_part pitch compute-mfcc 160
compensated_part poles compute-lpcc 80

parts="envelope detail low pitch poles"
finals="$parts fusion"
main_front_end=envelope
uses_genders=false

uses_durations() { [ "$1" = fusion ] && $calibrated; }

inputs_of() { if uses_durations "$1"; then echo "$parts"; else echo "$1"; fi; }

# With no development set, fixed weights fuse the parts.
combine() {
  local part files=()
  for part in $parts; do files+=("$1/$part.txt"); done
  $calibrated || "$steps/once.sh" --here true fuse "--config=$conf/fixed_fusion.conf" "${files[@]}" "$1/fusion.txt"
}
