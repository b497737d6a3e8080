# shellcheck shell=bash disable=SC2034
# Sourced by each step. A step makes one output: it calls begin_step, then submit, then end_step.
# shellcheck source=steps/lib/base.sh
. "${BASH_SOURCE[0]%/*}/base.sh"

# begin_step [--data=DIR --by=UNIT --table=SCP] <output> <word>...
# Exits if the output is current. Otherwise sets $work to a new folder, $made to the output's place in it, and
# $jobs to the number of shards. The output depends on the words and on the step's options; a file counts by its content.
begin_step() {
  local plan name splitting=("--nj=$nj") settings=("$0")
  while [[ $1 == --* ]]; do splitting+=("$1") && shift; done
  output=$(absolute "$1") && shift
  for name in "${option_names[@]}"; do
    case $name in cmd | nj | here | threads) ;; *) settings+=("--$name=${!name}") ;; esac
  done
  plan=$("$utils/begin_step.py" "${splitting[@]}" "$output" "${settings[@]}" "$@")
  [ -n "$plan" ] || exit 0
  jobs=${plan%% *} work=${plan#* }
  made=$work/${output##*/}
}

end_step() { "$utils/end_step.py" "$output" "$work"; }

# Launchers hand their words to a shell. This sets $spelled to a word that stays the same text in any of them.
spell() {
  local code character
  spelled=$1
  [[ -z $1 || $1 == *[!A-Za-z0-9_./:,=+@%-]* ]] || return 0
  for code in 5c 20 09 0a 22 27; do
    printf -v character %b "\\x$code"
    spelled=${spelled//"$character"/\\x$code}
  done
  spelled="\$'$spelled'"
}

# submit <jobs> <log-suffix> <command>...
submit() {
  local word folder typed job warnings=0 launcher=() words=() logs=${output%/*}/log/${output##*/}$2
  if [ -x "$cmd" ]; then typed=("$cmd"); else read -ra typed <<< "$cmd"; fi
  for word in "${typed[@]}"; do
    for folder in "${VOXFUSE_CALLER:-$PWD}" "$root"; do # So utils/run.py is found from any working directory.
      [[ $word != [!/]*/* || ! -e $folder/$word ]] || word=$folder/$word
    done
    launcher+=("$word")
  done
  [ "${threads:-1}" -eq 1 ] || launcher+=(--num-threads "$threads")
  for word in "${@:3}"; do spell "$word" && words+=("$spelled"); done
  "${launcher[@]}" "JOB=1:$1" "$logs.JOB.log" "${words[@]}"
  # Warnings would otherwise stay unseen in the logs.
  for ((job = 1; job <= $1; job++)); do
    while IFS= read -r word; do
      [[ $word != WARNING* ]] || [ $((++warnings)) -gt 3 ] || printf '%s\n' "$word" >&2
    done < "$logs.$job.log"
  done
  [ "$warnings" -le 3 ] || say "$((warnings - 3)) more warnings are in $logs.*.log"
}

# A job's share of an output table, which end_step joins to the others.
shard_table() { printf %s "ark,scp:$work/JOB/out.ark,$work/JOB/out.scp"; }

# The file of `scp:FILE.scp` or `ark:FILE.ark`.
table_file() {
  [[ $1 == scp:*.scp || $1 == ark:*.ark ]] || die "expected scp:FILE.scp or ark:FILE.ark, got '$1'"
  printf %s "${1#*:}"
}
