# shellcheck shell=bash disable=SC2034
# Sourced first by every step and recipe: the environment, the options, and small helpers.
set -euo pipefail
unset CDPATH
root=$(cd -P "${BASH_SOURCE[0]%/*}/../.." && pwd)
steps=$root/steps utils=$root/utils
# The folder that the script was called through. In a checkout, a recipe's steps/ is a link to the root's.
recipe_dir=${VOXFUSE_RECIPE:-$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)}
[ -f "$recipe_dir/path.sh" ] || recipe_dir=$root
# A recipe hands its own --cmd and --nj to its steps through the environment.
cmd=${cmd:-${VOXFUSE_CMD:-utils/run.py}}  # Job launcher, with its options
nj=${nj:-${VOXFUSE_NJ:-$(getconf _NPROCESSORS_ONLN)}}  # Jobs to split each step into, at most
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=utils/parse_options.sh
. "$utils/parse_options.sh"
[ "$nj" -gt 0 ] || die "--nj must be at least 1"
# shellcheck source=path.sh
. "$root/path.sh"
export VOXFUSE_CMD=$cmd VOXFUSE_NJ=$nj VOXFUSE_RECIPE=$recipe_dir

say() { echo "LOG (${0##*/}) $*" >&2; }

# The path, if there is such a file. Tools take an empty option as one that was not given.
if_there() { [ ! -e "$1" ] || printf %s "$1"; }

absolute() { case $1 in '' | /*) printf %s "$1" ;; *) printf %s "$PWD/$1" ;; esac }

check_path() {
  case $1 in
    *JOB* | *,* | *$'\n'*) die "the path '$1' must not hold JOB, a comma or a line break, which have meanings in Kaldi" ;;
  esac
}

# in_lanes <count> <function> <word>...: runs the function on each word, that many at a time if --nj allows.
in_lanes() {
  local index own=() others=()
  for ((index = 3; index <= $#; index++)); do
    if [[ $nj -eq 1 || $(((index - 3) % $1)) -eq 0 ]]; then own+=("${!index}"); else others+=("${!index}"); fi
  done
  if [ ${#others[@]} -eq 0 ]; then
    for index in "${own[@]}"; do "$2" "$index"; done
  else # A pipeline, because jobs in the background would not hear Ctrl-C.
    in_lanes 1 "$2" "${own[@]}" >&2 | in_lanes $(($1 - 1)) "$2" "${others[@]}"
  fi
}

# Take a folder for this run's outputs, which no other run may then write to.
claim_folder() {
  check_path "$1"
  mkdir -p "$1/work"
  exec 9>> "$1/work/lock"
  "$utils/lock.py" "$1"
  export VOXFUSE_DIGESTS=$1/work/digests
}
