# shellcheck shell=bash disable=SC2034,SC2154
# Compensated scorers on front ends that hear different things, fused by logistic regression.
# shellcheck source=steps/parts/compensated.sh
. "$steps/parts/compensated.sh"

compensated_part envelope compute-mfcc supervector 40
compensated_part detail compute-mfcc supervector 80
compensated_part low compute-mfcc supervector 80
compensated_part pitch compute-mfcc supervector 160
compensated_part poles compute-lpcc supervector 80
compensated_part moments compute-lpcc glds

parts="envelope detail low pitch poles moments"
finals="$parts fusion"
main_front_end=envelope

inputs_of() { if [ "$1" = fusion ] && $calibrated; then echo "$parts"; else echo "$1"; fi; }

# With no development set, fixed weights fuse the parts.
combine() {
  local part files=()
  for part in $parts; do files+=("$1/$part.txt"); done
  $calibrated || "$steps/once.sh" --here true fuse "--config=$conf/fixed_fusion.conf" "${files[@]}" "$1/fusion.txt"
}
