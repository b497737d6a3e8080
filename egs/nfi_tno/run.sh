#!/usr/bin/env bash
# shellcheck disable=SC2034  # The stages read the options.
# Campbell, Reynolds and Campbell's GMM + SVM fusion under the forensic conditions of NFI/TNO: their Table 2
# and Figure 5. It is blind: fusion and calibration come from other speakers, or from --fusion-from.
#
# Usage: egs/nfi_tno/run.sh [options]
#  e.g.: egs/nfi_tno/run.sh --librispeech LibriSpeech --exp exp/nfi_tno
num_gauss=  # UBM components; by default they follow the amount of data, up to 2048
root_gauss=  # Components of feature mapping's root; by default a quarter as many, up to 512
# shellcheck source=steps/lib/sources.sh
. "$(dirname "$0")/steps/lib/sources.sh"
start_recipe gmm_svm

begin_stage 0 "Data"
prepare_data nfi_tno
choose_sizes

train_and_score

begin_stage 6 "Table 2 and Figure 5"
report "GMM and SVM fusion, forensic conditions" "$conf/costs_nfi_tno.conf"

finish_recipe
