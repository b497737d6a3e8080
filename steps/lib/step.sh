# shellcheck shell=bash disable=SC2034
# Sourced by each step. A step makes one output: it calls begin_step, then submit, then end_step.
# shellcheck source=steps/lib/base.sh
. "${BASH_SOURCE[0]%/*}/base.sh"

# A script in local/, utils/ or steps/ is the recipe's. Any other relative path starts from the working directory,
# unless only the recipe has it. This sets $located to the word, with the recipe's folder in front of such a path.
locate() {
  local file=${1##*[=:]}
  located=$1
  [[ $file == [!/]*/* && -f $recipe_dir/$file ]] || return 0
  [[ -e $file && $file != local/* && $file != utils/* && $file != steps/* ]] || located=${1%"$file"}$recipe_dir/$file
}

# begin_step [--data=DIR --by=UNIT --table=SCP] <output> <word>...
# Exits if the output is current. Otherwise sets $work to a new folder, $made to the output's place in it, and
# $jobs to the number of shards. The output depends on the words and on the step's options; a file counts by its content.
begin_step() {
  local plan name word splitting=("--nj=$nj") settings=("$0")
  while [[ $1 == --* ]]; do splitting+=("$1") && shift; done
  output=$(absolute "$1") && shift
  for name in "${option_names[@]}"; do
    case $name in cmd | nj | here | threads) ;; *) locate "--$name=${!name}" && settings+=("$located") ;; esac
  done
  for word in "$@"; do locate "$word" && settings+=("$located"); done
  plan=$("$utils/begin_step.py" "${splitting[@]}" "$output" "${settings[@]}")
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
  for code in 5c 20 09 0a 22 24 27 60; do # Kaldi's queue.pl also echoes them through a here-document.
    printf -v character %b "\\x$code"
    spelled=${spelled//"$character"/\\x$code}
  done
  spelled="\$'$spelled'"
}

# Kaldi's launchers source ./path.sh and read conf/, so they start beside those, and their jobs come back here.
from_recipe_folder() (
  for index in "${!launcher[@]}"; do
    [ ! -f "${launcher[index]}" ] || launcher[index]=$(absolute "${launcher[index]}")
  done
  check_path "$PWD"
  spell "$PWD"
  cd "$recipe_dir"
  "${launcher[@]}" "$@" cd "$spelled" '&&' "${words[@]}"
)

# submit <jobs> <log-suffix> <command>...
submit() {
  local word typed job warnings=0 launcher=() words=() logs=${output%/*}/log/${output##*/}$2
  if [ -x "$cmd" ]; then typed=("$cmd"); else read -ra typed <<< "$cmd"; fi
  for word in "${typed[@]}"; do locate "$word" && launcher+=("$located"); done
  command -v "${launcher[0]}" > /dev/null || die "--cmd: there is no ${launcher[0]}; ours are utils/run.py and utils/slurm.py"
  [ "${threads:-1}" -eq 1 ] || launcher+=(--num-threads "$threads")
  for word in "${@:3}"; do locate "$word" && spell "$located" && words+=("$spelled"); done
  case ${launcher[0]##*/} in
    run.py | slurm.py) "${launcher[@]}" "JOB=1:$1" "$logs.JOB.log" "${words[@]}" ;;
    *) from_recipe_folder "JOB=1:$1" "$logs.JOB.log" ;;
  esac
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
