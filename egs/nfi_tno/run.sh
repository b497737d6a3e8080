#!/usr/bin/env bash
# Campbell, Reynolds and Campbell's GMM + SVM fusion under the forensic conditions of NFI/TNO: their Table 2
# and Figure 5. It is blind: fusion and calibration come from other speakers, or from --fusion-from.
#
# Usage: egs/nfi_tno/run.sh [options]
#  e.g.: egs/nfi_tno/run.sh --librispeech LibriSpeech --exp exp/nfi_tno
# shellcheck source=steps/lib/gmm_svm_sizes.sh
. "$(dirname "$0")/steps/lib/gmm_svm_sizes.sh"
start_recipe gmm_svm

begin_stage 0 "Data"
prepare_data nfi_tno
choose_sizes

train_and_score

begin_stage 6 "Table 2 and Figure 5"
report "GMM and SVM fusion, forensic conditions" "$conf/costs_nfi_tno.conf"

finish_recipe
