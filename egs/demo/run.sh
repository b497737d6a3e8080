#!/usr/bin/env bash
# shellcheck disable=SC2034  # The stages read the options.
# The GMM + SVM fusion system, small, on synthetic voices that it generates itself. It needs no data.
#
# Usage: egs/demo/run.sh [options]
speakers=24  # Speakers in development and in evaluation; the background has three times as many
num_gauss=64  # UBM components
root_gauss=32  # Components of feature mapping's root
# shellcheck source=steps/lib/recipe.sh
. "$(dirname "$0")/steps/lib/recipe.sh"
start_recipe gmm_svm

begin_stage 0 "Synthetic voices"
"$steps/once.sh" --threads $((nj < 2 ? nj : 2)) "$root/local/prepare_demo.py" "--speakers=$speakers" --nj=THREADS \
  WORK/audio "$exp/source"
check_data "$exp/source"

train_and_score

begin_stage 6 "Report"
report "Demo: GMM and SVM fusion" "$conf/costs_nist.conf"

finish_recipe
