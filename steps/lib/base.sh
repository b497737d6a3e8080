# shellcheck shell=bash disable=SC2034
# Sourced first by every script: the environment and the options.
set -euo pipefail
unset CDPATH
root=${VOXFUSE_ROOT-}
[[ $root -ef ${BASH_SOURCE[0]%/*}/../.. ]] || root=$(cd -P "${BASH_SOURCE[0]%/*}/../.." && pwd)
steps=$root/steps utils=$root/utils
# The folder that the script was called through. In a checkout, a recipe's steps/ is a link to the root's.
recipe_dir=${VOXFUSE_RECIPE:-$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)}
[ -f "$recipe_dir/path.sh" ] || recipe_dir=$root
# A script hands these options to the steps that it calls through the environment.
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
