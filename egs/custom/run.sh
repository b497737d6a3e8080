#!/usr/bin/env bash
# The most accurate system here, for your own data. It needs no channel labels, genders or development set.
#
# Usage: egs/custom/run.sh [options]
#  e.g.: egs/custom/run.sh --data my-data --exp exp/mine
sample_frequency=  # Sample rate to work at; by default 16000 if the audio is wide-band, or else 8000
# shellcheck source=steps/lib/sources.sh
. "$(dirname "$0")/steps/lib/sources.sh"
start_recipe custom

begin_stage 0 "Data, and copies of the background at other speeds and through other channels"
prepare_data nist03
lowest=$(< "$data/lowest_rate") # 0 if a command's audio was not measured.
if [[ -z $sample_frequency && $(< "$model/band") == wide ]]; then sample_frequency=16000; fi
sample_frequency=${sample_frequency:-8000}
[[ $sample_frequency =~ ^[1-9][0-9]*$ ]] || die "--sample-frequency: expected a whole number, got '$sample_frequency'"
[[ $lowest -eq 0 || $sample_frequency -le $lowest ]] || die "--sample-frequency $sample_frequency: some audio has only $lowest Hz"
say "Working at $sample_frequency Hz"
# shellcheck disable=SC2016  # The inner shell expands them.
"$steps/once.sh" --here true sh -c 'echo "--sample-frequency=$0" > "$1"' "$sample_frequency" "$model/rate.conf"
"$steps/augment.sh" --config "$conf/augment.conf" --sample-frequency "$sample_frequency" "$data/background" "$exp/augmented"

train_and_score

begin_stage 6 "Report"
report "Compensated systems and their fusion" "$conf/costs_nist.conf"

finish_recipe
