# shellcheck shell=bash disable=SC2154
# Sourced by each run.sh that takes real speech: the three ways to give it data.
data=  # Folder of ready data directories
channel=-1  # With --data: the side of two-channel audio to read, A or 0, B or 1
librispeech=  # LibriSpeech's folder; it is cut to this evaluation's conditions
mirror=https://www.openslr.org/resources  # With --download: where OpenSLR's resources are
download=false  # With --librispeech: first fetch the parts from OpenSLR
train_parts=  # With --librispeech: whole parts for the background, instead of the protocol's
dev_parts=dev-other  # With --librispeech: parts for development; empty for none
eval_parts=dev-clean  # With --librispeech: parts for evaluation
corpus=  # The licensed corpus: a tree of SPHERE files
train_list=  # With --corpus: its training list, or a folder of them
index=  # With --corpus: its index of trials, or a folder of them
key=  # With --corpus: its answer key, if you have it
train_columns=model,segment...  # With --corpus: the training list's columns
index_columns=model,segment  # With --corpus: the index's columns, such as segment,model...
key_columns=model,segment,label  # With --corpus: the key's columns, such as segment,speaker
roles=  # With --corpus: folder of data directories from other corpora (background, channels, cohort, dev_*)
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=steps/lib/recipe.sh
. "${BASH_SOURCE[0]%/*}/recipe.sh"

given=${data:+d}${librispeech:+l}${corpus:+c}
[ ${#given} -le 1 ] || die "give only one of --data, --librispeech and --corpus"
[ -n "$given" ] || { [ "${stage:-0}" -gt 0 ] && [ -z "$fusion_from" ] && [ -d "${exp:-$recipe_dir/exp}/data" ]; } ||
  die "this recipe needs speech: give --librispeech DIR (open speech; add --download true to fetch it), --data DIR" \
    "(your own data directories) or --corpus DIR (the licensed corpus). The demo recipe needs no data"
[ -z "$corpus" ] || [[ -n $train_list && -n $index ]] || die "--corpus needs --train-list and --index"
for name in data librispeech corpus train_list index key roles; do
  [ -z "${!name}" ] || printf -v "$name" %s "$(absolute "${!name}")"
  [[ -z ${!name} || -e ${!name} || $name$download == librispeechtrue ]] || die "--${name//_/-}: ${!name} does not exist"
done
given_data=$data

# prepare_data <evaluation>: nist03, nist02 or nfi_tno.
prepare_data() {
  local parts=("--train-parts=$train_parts" "--dev-parts=$dev_parts" "--eval-parts=$eval_parts")
  if [ -n "$librispeech" ]; then
    ! $download || "$root/local/download_librispeech.py" "--mirror=$mirror" "${parts[@]}" "$librispeech"
    "$steps/once.sh" --threads "$nj" "$root/local/prepare_librispeech.py" "--protocol=$1" "${parts[@]}" --nj=THREADS \
      "$librispeech" WORK/audio "$exp/source"
    check_data "$exp/source"
  elif [ -n "$corpus" ]; then
    [ -n "$roles" ] || ! $needs_background || die "--corpus needs --roles, with at least a background data directory"
    "$steps/once.sh" --here true "$root/local/prepare_evaluation.py" "--evaluation=$1" "--key=$key" \
      "--train-columns=$train_columns" "--index-columns=$index_columns" "--key-columns=$key_columns" \
      "$corpus" "$train_list" "$index" "$exp/source"
    check_data "${roles:-$exp/source}" --evaluation "$exp/source"
  elif [ -n "$given_data" ]; then
    check_data "$given_data" --channel "$channel"
  fi
}
