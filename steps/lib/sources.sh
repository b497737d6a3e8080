# shellcheck shell=bash disable=SC2154
# Sourced by each run.sh that takes real speech: the four ways to give it data.
audio=  # Folder of SPEAKER/FILE or SPEAKER/SESSION/FILE, or one data directory; it is split into roles and trials
seed=0  # With --audio: seed of the split
sessions=true  # With --audio: keep enrolment and test to different sessions, where those are known
trials=  # With --audio: pairs of utterances to evaluate, as in VoxCeleb; the other people train
data=  # Folder of ready data directories
channel=-1  # With --audio or --data: the side of two-channel audio to read, A or 0, B or 1
librispeech=  # LibriSpeech's folder; it is cut to this evaluation's conditions
mirror=https://www.openslr.org/resources  # With --download: where OpenSLR's resources are
download=false  # With --librispeech: first fetch the parts from OpenSLR
train_parts=  # With --librispeech: whole parts for the background, instead of the protocol's
dev_parts=dev-other  # With --librispeech: parts for development; empty for none
eval_parts=dev-clean  # With --librispeech: parts for evaluation
corpus=  # The licensed corpus: a tree of SPHERE, WAV or FLAC files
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

given=${audio:+a}${given_data:+d}${librispeech:+l}${corpus:+c}
[ ${#given} -le 1 ] || die "give only one of --audio, --data, --librispeech and --corpus"
[[ -n $given || ${stage:-0} -gt 0 && -z $fusion_from && -d $real_exp/data ]] ||
  die "this recipe needs speech: give --audio DIR (your recordings, a folder for each speaker), --data DIR (your own" \
    "data directories), --librispeech DIR (open speech; add --download true to fetch it)" \
    "or --corpus DIR (the licensed corpus). The demo recipe needs no data"
[[ -z $corpus || -n $train_list && -n $index ]] || die "--corpus needs --train-list and --index"
[[ -z $trials || -n $audio ]] || die "--trials needs --audio; with --data, the trials are in eval_test"
for option in "audio=$audio" "trials=$trials" "data=$given_data" "corpus=$corpus" \
  "train-list=$train_list" "index=$index" "key=$key" "roles=$roles"; do
  [[ -z ${option#*=} || -e ${option#*=} ]] || die "--${option%%=*}: ${option#*=} does not exist"
done
[[ -z $librispeech || -e $librispeech ]] || $download || die "--librispeech: $librispeech does not exist"

# split_audio [option of steps/prepare_data.sh]...: makes $exp/source from --audio.
split_audio() {
  local options=(--seed "$seed" --sessions "$sessions" --trials "$trials" --channel "$channel")
  [[ $* != *"--needs-background false"* ]] || options+=(--needs-background false)
  [[ $* != *"--needs-audio false"* ]] || options+=(--needs-audio false)
  [ -z "$fusion_from" ] || options+=(--needs-dev false)
  "$steps/split_audio.sh" "${options[@]}" "$audio" "$exp/split" "$exp/source"
}

# prepare_data <nist03, nist02 or nfi_tno> [option of steps/prepare_data.sh]...
prepare_data() {
  local evaluation=$1 subsets=("--train-parts=$train_parts" "--dev-parts=$dev_parts" "--eval-parts=$eval_parts")
  shift
  if [ -n "$audio" ]; then
    split_audio "$@"
    check_data "$@" --channel "$channel" "$exp/source"
  elif [ -n "$librispeech" ]; then
    ! $download || run_or_show "$root/local/download_librispeech.py" "--mirror=$mirror" "${subsets[@]}" "$librispeech"
    make_audio "$nj" "$root/local/prepare_librispeech.py" "--protocol=$evaluation" "${subsets[@]}" \
      "$(absolute "$librispeech")"
    check_data "$@" "$exp/source"
  elif [ -n "$corpus" ]; then
    [[ -n $roles || $* == *"--needs-background false"* ]] || die "--corpus needs --roles, with a background in it"
    make_lists "$steps/once.sh" --here true "$root/local/prepare_evaluation.py" "--evaluation=$evaluation" \
      "--train-columns=$train_columns" "--index-columns=$index_columns" "--key-columns=$key_columns" \
      "--key=$(absolute "$key")" "$(absolute "$corpus")" "$(absolute "$train_list")" "$(absolute "$index")" \
      "$exp/source"
    check_data "$@" --evaluation "$exp/source" "$(absolute "${roles:-$exp/source}")"
  elif [ -n "$given_data" ]; then
    check_data "$@" --channel "$channel" "$(absolute "$given_data")"
  elif $dry_run; then
    ln -s "$real_exp/data" "$data"
  fi
  make_lists "$steps/once.sh" --here true "$utils/measure_band.py" "$data" "$model/band"
}
