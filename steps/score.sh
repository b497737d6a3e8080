#!/usr/bin/env bash
# Score a test directory's trials and normalise them, split into jobs by test.
#
# Usage: steps/score.sh [options] <enroll-dir> <test-dir> <models.ark> <tests.scp> <scores.txt>
method=gmm  # As for score
ubm=  # As for score
plda=  # As for score
config=  # More options for score
cohort=  # Archive of cohort models, for T-norm
cohort_data=  # The cohort's data directory, for its genders
impostor_scores=  # Archive from score-impostors, which turns T-norm into S-norm
norm_config=  # More options for tnorm
composite_scale=  # Score against the composite of the enrolled models, at this acoustic scale
. "$(dirname "$0")/lib/step.sh"

enroll=$1 test=$2 models=$3 tests=$4 output=$5 genders=
scoring=(${config:+"--config=$config"} "--method=$method" ${ubm:+"--ubm=$ubm"} ${plda:+"--plda=$plda"})
if [ -n "$composite_scale" ]; then
  scoring+=("--composite-scale=$composite_scale" "--cohort=ark:$models" "--model2spk=$(if_there "$enroll/model2spk")")
elif [ -n "$cohort" ] && [ -f "$cohort_data/spk2gender" ]; then
  [ -f "$enroll/spk2gender" ] || die "$enroll needs a spk2gender, as $cohort_data has; or leave out --cohort-data"
  genders=$enroll/spk2gender
  scoring+=("--spk2gender=$genders" "--cohort-spk2gender=$cohort_data/spk2gender")
fi
norming=(${norm_config:+"--config=$norm_config"} ${genders:+"--spk2gender=$genders"}
  ${impostor_scores:+--method=s "--impostor-scores=ark:$impostor_scores"})

share=("ark:$models" "scp:$work/JOB/in.scp" "$work/JOB/trials")
if [ -z "$cohort" ]; then
  whole=(score "${scoring[@]}" "ark:$models" "scp:$tests" "$test/trials" "$output")
  job=(score "${scoring[@]}" "${share[@]}" "$work/JOB/out.txt")
else
  whole=(score "${scoring[@]}" "--cohort=ark:$cohort" "--cohort-scores=ark:$output.cohort.ark"
    "ark:$models" "scp:$tests" "$test/trials" "$output.raw"
    '&&' tnorm ${norming[@]+"${norming[@]}"} "$output.raw" "ark:$output.cohort.ark" "$output")
  job=(score "${scoring[@]}" "--cohort=ark:$cohort" "--cohort-scores=ark:$work/JOB/cohort.ark"
    "${share[@]}" "$work/JOB/raw.txt"
    --and-then tnorm ${norming[@]+"${norming[@]}"} "$work/JOB/raw.txt" "ark:$work/JOB/cohort.ark" "$work/JOB/out.txt")
fi
exit_if_dry_run "${whole[@]}"
run_step "--data=$test" --by=test "--table=$tests" "$output" "${whole[@]}" --each-job "${job[@]}"
