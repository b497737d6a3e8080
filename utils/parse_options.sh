# shellcheck shell=bash
# Sourced: reads `--name value` off the front of "$@", and checks the number of arguments that are left.
#
# A script declares an option by a line `name=default  # Help`, in itself or in one of $option_files. Its
# help is its opening comment and those lines, so the two cannot drift apart. Values are never evaluated.
# An option declared as `name=()` may be repeated, and its array gets each value in turn.

die() {
  echo "ERROR (${0##*/}) $*" >&2
  exit 1
}

option_names=() repeatable_options=" " repeats=0 option_help="" script_help="" usage_line=""
# Locals start with _, so that they hide no option.
read_declarations() {
  local _file _line _name opening=true declaration='^([a-z_]+)=[^#]*  # (.*)$'
  for _file in "$@"; do
    while IFS= read -r _line; do
      if $opening && [[ $_line == '#'* ]]; then
        [[ $_line == '#!'* || $_line == '# shellcheck'* ]] || script_help+="${_line:2}"$'\n'
        [[ $_line != '# Usage:'* ]] || usage_line=$_line
      elif opening=false && [[ $_line == *=*'  # '* && $_line =~ $declaration ]]; then
        _name=${BASH_REMATCH[1]}
        [[ " ${option_names[*]-} " != *" $_name "* ]] || continue
        option_names+=("$_name")
        [[ $_line != "$_name=()"* ]] || repeatable_options+="$_name "
        printf -v _line '  --%-18s %s%s\n' "${_name//_/-}" "${BASH_REMATCH[2]}" "${!_name:+ (default: ${!_name})}"
        option_help+=$_line
      fi
    done < "$_file"
  done
}

set_option() {
  local _name=${1#--}
  _name=${_name//-/_}
  [[ $_name =~ ^[a-z_]+$ && " ${option_names[*]-} " == *" $_name "* ]] || die "$1: no such option; --help lists them"
  [ $# -eq 2 ] || die "$1 needs a value"
  if [[ $repeatable_options == *" $_name "* ]]; then
    repeats=$((repeats + 1))
    IFS= read -r -d '' "${_name}[$repeats]" < <(printf '%s\0' "$2") # Bash 3.2 has no other way to name an array.
    return
  fi
  case ${!_name} in
    true | false) [[ $2 == true || $2 == false ]] || die "$1: expected true or false, got '$2'" ;;
    '' | *[!0-9]*) ;;
    *) [[ $2 =~ ^(0|[1-9][0-9]*)$ ]] || die "$1: expected a whole number, got '$2'" ;;
  esac
  export "$_name=$2" && export -n "${_name?}" # The printf -v of bash 3.2 cannot assign an empty value.
}

# shellcheck disable=SC2154  # The script that sources this may set option_files.
read_declarations "$0" ${option_files[@]+"${option_files[@]}"}
while [[ ${1-} == -?* ]]; do
  case $1 in
    -h | --help) printf '%s\nOptions:\n%s' "$script_help" "$option_help" && exit 0 ;;
    --*=*) set_option "${1%%=*}" "${1#*=}" && shift ;;
    *) set_option "${@:1:2}" && shift 2 ;;
  esac
done

# After the options come a tool's own, or else only arguments.
[[ $usage_line == *'<tool>'* ]] || for _word in "$@"; do
  [[ $_word != --[a-z]* || -e $_word ]] || die "$_word: options go before the arguments"
done
placeholders=${usage_line//[!<]/}
if [ $# -lt ${#placeholders} ] || { [ $# -gt ${#placeholders} ] && [[ $usage_line != *...* ]]; }; then
  printf '%s\nOptions:\n%s\n' "$script_help" "$option_help" >&2
  die "expected ${#placeholders} arguments after the options, got $#"
fi
