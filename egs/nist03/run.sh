#!/usr/bin/env bash
# shellcheck disable=SC2034,SC2031  # The stages read the options.
# Campbell, Reynolds and Campbell's GMM + SVM fusion under the conditions of NIST SRE 2003: their Table 1,
# Figure 4 (the DET plot) and Figure 3.
#
# Usage: egs/nist03/run.sh [options]
#  e.g.: egs/nist03/run.sh --librispeech LibriSpeech --download true --exp exp/nist03
num_gauss=  # UBM components; by default they follow the amount of data, up to 2048
root_gauss=  # Components of feature mapping's root; by default a quarter as many, up to 512
# shellcheck source=steps/lib/sources.sh
. "$(dirname "$0")/steps/lib/sources.sh"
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
