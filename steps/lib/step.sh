# shellcheck shell=bash disable=SC2034
# Sourced by each step. One that calls other steps needs only its options. One that runs jobs itself makes one
# output: it calls exit_if_dry_run with its command as for one process, then run_step, or else begin_step, submit as
# often as it needs, and end_step.
mem=${VOXFUSE_MEM-}  # Memory for each job, such as 4G; by default the launcher's setting
conf_dir=${VOXFUSE_CONF-}  # Folder of option files; by default conf/
dry_run=${VOXFUSE_DRY_RUN:-false}  # Print the tools' commands, and run nothing
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=steps/lib/base.sh
. "${BASH_SOURCE[0]%/*}/base.sh"
conf=${conf_dir:-$root/conf}
export VOXFUSE_MEM=$mem VOXFUSE_CONF=$conf VOXFUSE_DRY_RUN=$dry_run VOXFUSE_RUN=${VOXFUSE_RUN:-$$-$RANDOM-$(date +%s)}

# Prints a command as one would type it. A recipe's dry run works under VOXFUSE_DRY_ROOT, which is not shown.
show() {
  local word line=
  for word in "$@"; do
    word=${word//"${VOXFUSE_DRY_ROOT-}"/}
    case $word in '&&') word=$'&&\n ' ;; '' | *[!A-Za-z0-9_./:,=+@%-]*) printf -v word %q "$word" ;; esac
    line+=" $word"
  done
  printf '%s\n' "${line# }"
}

# For a command that is not a step, and so knows nothing of dry runs.
run_or_show() { if $dry_run; then show "$@"; else "$@"; fi; }

# publish <name> <command>... <folder>: for results that are written anew, but never over a file of the user's.
publish() { if $dry_run; then show "${@:2}"; else "$utils/publish.py" "$@"; fi; }

# For a step whose lists decide what runs later. A recipe's dry run makes them too, in its temporary folder.
make_lists() {
  "$@"
  [ -z "${VOXFUSE_DRY_ROOT-}" ] || VOXFUSE_DRY_RUN=false "$@"
}

exit_if_dry_run() {
  $dry_run || return 0
  [[ -x $(type -P "$1") || $1 == */* && -x $recipe_dir/$1 ]] || die "the program $1 is missing, or not executable"
  local output=${!#}
  [[ $output != scp:* ]] || output=ark,${output%.scp}.ark,${output#scp:}
  show "${@:1:$#-1}" "$output"
  exit 0
}

# run_step [--data=DIR --by=UNIT --table=SCP] <output> <command>... --each-job <command>...: all of a step whose jobs
# run one command. In that, $work stands for the folder to work in.
work=@work@
run_step() { python3 -S "$utils/run_step.py" "--script=$0" "--nj=$nj" "--cmd=$cmd" "--mem=$mem" "$@"; }

# begin_step [--data=DIR --by=UNIT --table=SCP] <output> <command>...: prints a folder to work in, or nothing if
# the output is current. The step writes a file of the output's name there, or each job writes JOB/out.*.
begin_step() { "$utils/begin_step.py" "--script=$0" "--nj=$nj" "$@"; }

# submit [--label=NAME] [--threads=N] [--cmd=LAUNCHER] <work-dir> <command>... [--and-then <command>...]
submit() { "$utils/submit.py" "--cmd=$cmd" "--mem=$mem" "$@"; }

end_step() { "$utils/end_step.py" "$1"; }

# spawn <step>...: notes a step that needs nothing from the other spawned ones. wait_for_spawned runs them all at once,
# and their jobs share each submission to the launcher.
spawned=() waits_at_exit=false
spawn() {
  if $dry_run || [[ $nj -eq 1 && $cmd == utils/run.py || $BASH_SUBSHELL -gt 0 ]]; then "$@"; return; fi
  spawned+=($# "$@")
  $waits_at_exit || trap '[ $? -ne 0 ] || wait_for_spawned' EXIT
}

wait_for_spawned() {
  [ ${#spawned[@]} -gt 0 ] || return 0
  set -- "${spawned[@]}"
  spawned=()
  "$utils/together.py" "$nj" "$@" || exit $? # In a trap, a bare exit would give the status from before it.
}

# threads_for_one_job <wanted>: on a cluster, no more than any node has room for.
threads_for_one_job() { if [[ $cmd == utils/run.py || $1 -le 4 ]]; then echo "$1"; else echo 4; fi; }

# The file of `scp:FILE.scp` or `ark:FILE.ark`.
table_file() {
  [[ $1 == scp:*.scp || $1 == ark:*.ark ]] || die "expected scp:FILE.scp or ark:FILE.ark, got '$1'"
  printf %s "${1#*:}"
}
