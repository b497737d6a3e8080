# shellcheck shell=bash disable=SC2034
# Sourced by each run.sh: the options that all recipes take, its stages, and what it asks about the checked data.
exp=  # Folder for everything that the run writes; by default exp/ beside run.sh
stage=  # Redo this stage and all after it, even if they are current
stop_stage=99  # Stop after this stage
allow_overlap=false  # Go on if an evaluated person is also in a training role
check_disk=true  # Stop early if the disk has no room for the run
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=/dev/null
. "$(dirname "$0")/cmd.sh"
export VOXFUSE_COMMAND_LINE="$0 $*"
# shellcheck source=steps/lib/calibration.sh
. "${BASH_SOURCE[0]%/*}/calibration.sh"
[[ $stage =~ ^[0-9]*$ ]] || die "--stage: expected a whole number, got '$stage'"
exp=$(python3 -S -c 'import os, sys; print(os.path.abspath(sys.argv[1]))' "${exp:-$recipe_dir/exp}")
conf_dir=$(absolute "$conf")
[[ $exp != *JOB* && $exp != *[,$'\n']* ]] || die "--exp must not hold JOB, a comma or a line break, as in Kaldi"
[ -d "$conf_dir" ] || die "--conf-dir: there is no folder $conf_dir"

# The experiment's folders. A dry run has them in a temporary place, where it makes only lists.
unset VOXFUSE_FORCE VOXFUSE_DRY_ROOT
real_exp=$exp given_data=${data-} more_results=() lock_link=
on_exit() {
  local status=$?
  [ $status -ne 0 ] || (wait_for_spawned) || status=$?
  wait
  [ -z "$lock_link" ] || rm -f "$lock_link"
  [ -z "${VOXFUSE_DRY_ROOT-}" ] || rm -rf "$VOXFUSE_DRY_ROOT"
  exit $status
}
trap 'exit 130' INT
trap on_exit EXIT
waits_at_exit=true
if $dry_run; then
  VOXFUSE_DRY_ROOT=$(mktemp -d "${TMPDIR:-/tmp}/voxfuse.XXXXXXXX")
  export VOXFUSE_DRY_ROOT
  exp=$VOXFUSE_DRY_ROOT$exp
fi
conf=$exp/conf data=$exp/data speech=$exp/speech feats=$exp/feats model=$exp/model models=$exp/models scores=$exp/scores
export VOXFUSE_CONF=$conf VOXFUSE_DIGESTS=$exp/work/digests

# Takes $exp, which no other run may then write to, and keeps a copy of the option files there.
start_recipe() {
  mkdir -p "$exp/work"
  exec 9>> "$exp/work/lock"
  lock_link=$("$utils/lock.py" "$exp" $$)
  [ "$conf_dir" -ef "$conf" ] || make_lists "$steps/once.sh" --here true cp -RL "$conf_dir/." "$conf"
}

# stage <number> <title>: whether to go into it. Stages before --stage are visited too, and skip whatever is current.
stage() {
  wait_for_spawned
  [ "$1" -le "$stop_stage" ] || return 1
  if [ -n "$stage" ] && [ "$1" -ge "$stage" ]; then export VOXFUSE_FORCE=$VOXFUSE_RUN; fi
  say "[$SECONDS s] Stage $1: $2"
}

# Prints the results, and the files that the recipe has added to $more_results.
finish_recipe() {
  wait_for_spawned
  [ "$stop_stage" -ge 6 ] || { say "Stopped after stage $stop_stage" && return; }
  ! $dry_run || return 0
  if calibrated && [ -d "$data/reference" ]; then referenced=$exp/referenced/results.txt; else referenced=; fi
  for file in "$exp/results.txt" "$referenced" ${more_results[@]+"${more_results[@]}"}; do
    if [ -f "$file" ]; then echo && cat "$file"; fi
  done
  printf '\nReport: %s\n' "$exp/report.html"
}

# check_data [option of steps/prepare_data.sh]... <source-dir>: makes the checked copy in $data.
check_data() {
  make_lists "$steps/prepare_data.sh" --allow-overlap "$allow_overlap" \
    --calibrated-on "${fusion_from:+$fusion_from/fusion/people}" "$@" "$data"
}

# need_disk <rate> <set>... [<rate> <set>...]...: stops unless there is room for what the stages after 0 will write.
# A rate is such as 40MB/h, 36kB/recording or 150kB/model.
need_disk() {
  if $check_disk && ! $dry_run && [ "$stop_stage" -gt 0 ]; then "$utils/check_disk.py" "$exp" "$@"; fi
}

# make_audio <threads> <script>...: runs a script that writes audio, and its data directories in $exp/source.
make_audio() {
  "$steps/once.sh" --threads "$(threads_for_one_job "$1")" "${@:2}" --nj=THREADS WORK/audio "$exp/source"
  $dry_run || return 0
  [ ! -d "$real_exp/source" ] || { ln -s "$real_exp/source" "$exp/source" && return; }
  say "A few synthetic voices stand in for the audio. After a run with --stop-stage 0, sets and sizes are the real ones"
  "$root/local/prepare_demo.py" --speakers=4 "$exp/audio" "$exp/source" 2> /dev/null
}

# The data sets that serve these training roles, each once.
sets_for() {
  for role in "$@"; do if [ -d "$data/$role" ]; then echo "$role"; else echo background; fi; done | sort -u
}
