# shellcheck shell=bash
# Sourced by recipes, and by the steps that need to know where an experiment's calibration comes from.
fusion_from=${VOXFUSE_FUSION_FROM-}  # Take fusion and calibration from this earlier --exp, instead of a development set
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=steps/lib/step.sh
. "${BASH_SOURCE[0]%/*}/step.sh"
fusion_from=$(absolute "$fusion_from")
[[ -z $fusion_from || -f $fusion_from/fusion/people ]] || die "--fusion-from: $fusion_from is not a calibrated run"
export VOXFUSE_FUSION_FROM=$fusion_from

# These ask about the experiment in $exp.
# shellcheck disable=SC2154
trains_calibration() { [[ -z $fusion_from && -d $exp/data/dev_test ]]; }

calibrated() { [ -n "$fusion_from" ] || trains_calibration; }

splits() { if trains_calibration; then echo dev eval; else echo eval; fi; }

trial_sets() { for split in $(splits); do echo "${split}_enroll ${split}_test"; done; }
