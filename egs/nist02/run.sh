#!/usr/bin/env bash
# Longworth and Gales's MMI-MAP and augmented GMMs under the conditions of NIST SRE 2002.
#
# Usage: egs/nist02/run.sh [options]
#  e.g.: egs/nist02/run.sh --librispeech LibriSpeech --sweep true --exp exp/nist02
num_gauss=128  # Components of each gender's UBM; the paper, with ten times the speakers, has 1024
impostors=enrolment  # The A-GMMs' impostors: the other enrolment recordings, or background
sweep=false  # Also run the sweeps of the paper's Tables 1 to 3
sweep_sizes="128 256 512 1024"  # Table 2's sizes; Table 1 uses the first, and Table 3 the last
# shellcheck source=steps/lib/sources.sh
. "$(dirname "$0")/steps/lib/sources.sh"
[[ $impostors == enrolment || $impostors == background ]] || die "--impostors: expected enrolment or background"
start_recipe adaptation

begin_stage 0 "Data"
prepare_data nist02

train_and_score

begin_stage 6 "Report"
report "Discriminative adaptation" "$conf/costs_nist.conf"

if $sweep; then
  begin_stage 7 "Tables 1 to 3, and Figure 1"
  # shellcheck source=local/sweeps.sh
  . "$root/local/sweeps.sh"
  sweeps
fi

finish_recipe
