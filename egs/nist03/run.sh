#!/usr/bin/env bash
# shellcheck disable=SC2031  # Figure 3 changes $exp only in its own subshell.
# Campbell, Reynolds and Campbell's GMM + SVM fusion under the conditions of NIST SRE 2003: their Table 1,
# Figure 4 (the DET plot) and Figure 3.
#
# Usage: egs/nist03/run.sh [options]
#  e.g.: egs/nist03/run.sh --librispeech LibriSpeech --download true --exp exp/nist03
# shellcheck source=steps/lib/gmm_svm_sizes.sh
. "$(dirname "$0")/steps/lib/gmm_svm_sizes.sh"
start_recipe gmm_svm

begin_stage 0 "Data"
prepare_data nist03
choose_sizes

train_and_score

begin_stage 6 "Table 1 and Figure 4"
report "GMM and SVM fusion" "$conf/costs_nist.conf"

begin_stage 7 "Figure 3: the two T-norm methods for the SVM"
# shellcheck source=local/figure3.sh
. "$root/local/figure3.sh"
figure3
say "Figure 3 is in $exp/figure3/report.html"

finish_recipe
