# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by egs/custom/run.sh: the options that choose the parts of its fusion, and what it asks about those parts.
embedding_model=  # A WeSpeaker or 3D-Speaker ONNX model: the part `network`, which goes into the trained system
embeddings=()  # [NAME=]SCP: a part from vectors made elsewhere, in one table for all sets; it may be repeated
outside_scores=()  # [NAME=]FILE: a part from another system's scores of all dev and eval trials; it may be repeated
supervectors=true  # Have the supervector parts; beside other parts, only if there are audio and a background
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=steps/lib/sources.sh
. "${BASH_SOURCE[0]%/*}/sources.sh"

# The two halves of [NAME=]FILE. Without a NAME, a part is named after its file.
is_named() { [[ $1 == *=* && ${1%%=*} != */* && ! -e $1 ]]; }

file_of() {
  local file=$1
  ! is_named "$1" || file=${1#*=}
  absolute "${file#scp:}"
}

name_of() {
  local name=${1##*[/:]}
  if is_named "$1"; then name=${1%%=*}; else name=${name%.*}; fi
  printf %s "$name" | LC_ALL=C tr -c 'A-Za-z0-9_-' _ | LC_ALL=C tr '[:upper:]' '[:lower:]'
}

# Whether the data that was given has no background/ or no audio.
lacks_training_audio() {
  local folder=$given_data
  [ -n "$given" ] || folder=$real_exp/data
  [[ -n $folder && ! ( -f $folder/background/wav.scp && -f $folder/eval_test/wav.scp ) ]] ||
    [[ -n $audio && -f $audio/utt2spk && ! -f $audio/wav.scp ]]
}

# The lists of parts. run.sh sets $supervector_parts first.
network_part=${embedding_model:+network} vector_parts=${embedding_model:+network} outside_parts=
taken=" $supervector_parts supervectors network casework fusion loudness band"
for part in ${embeddings[@]+"${embeddings[@]}"} ${outside_scores[@]+"${outside_scores[@]}"}; do
  name=$(name_of "$part")
  [ -f "$(file_of "$part")" ] || die "there is no file $(file_of "$part")"
  [[ $name == [a-z0-9]* && "$taken$outside_parts " != *" $name "* ]] ||
    die "$part: a part cannot be called '$name'; give it a name of its own, as in NAME=FILE"
  outside_parts+=" $name"
done
for part in ${embeddings[@]+"${embeddings[@]}"}; do
  [[ $part != *.ark ]] || die "--embeddings takes an scp; make one with copy-table --kind=vector ark:OLD ark,scp:ARK,SCP"
  vector_parts+=" $(name_of "$part")"
done
if [ -z "$network_part$outside_parts" ]; then
  $supervectors || die "--supervectors false leaves no part; give --embedding-model, --embeddings or --outside-scores"
elif $supervectors && lacks_training_audio; then
  say "Leaving out the supervector parts, which need audio and a background/"
  supervectors=false
fi
$supervectors || supervector_parts=
# Those that can be repeated for new audio.
own_parts="$supervector_parts${network_part:+${supervector_parts:+ }$network_part}"
if [ -n "$own_parts" ]; then hears_audio=true; else hears_audio=false; fi
# Outside vectors may be of any kind, so where the recipe shares out the people itself, it keeps some for their back end.
needs_background=$supervectors
[[ -z $audio || ${#embeddings[@]} -eq 0 || -n $trials || -f $audio/trials ]] || needs_background=true

[[ -z $network_part || -f $embedding_model ]] || die "--embedding-model: there is no file $embedding_model"
[[ -z $outside_parts || -z $fusion_from ]] ||
  die "--fusion-from cannot tell whether outside vectors or scores were made as that run's were; give a development set"
[[ -z $network_part || -z $fusion_from ]] || cmp -s "$embedding_model" "$fusion_from/model/network/model.onnx" ||
  die "--fusion-from: $fusion_from was not trained with this --embedding-model"
$hears_audio || [[ -z $given_data || ! -d $given_data/reference ]] ||
  die "$given_data/reference needs a part that can be run on its audio: the supervectors, or --embedding-model"

ubm_size() { "$utils/choose_size.py" "--config=$conf/$1_size.conf" "$data/background"; }

# Stops the run unless there is room for the planned copies, and for all that the supervector parts make.
need_disk_for_supervectors() {
  local hertz components audio vectors
  ! $dry_run || return 0
  hertz=$(cut -d = -f 2 "$rate") components=$(ubm_size envelope)
  audio=$((hertz * 3600 / 1000000)) # MB an hour: the copies average a byte a sample.
  vectors=$((components / 4)) # kB a recording: the four parts have about 125 values of 16 bits for each component.
  # Speech decisions take 2 MB an hour, and the UBMs' features 145. The trials have both decisions and vectors twice.
  need_disk $((audio + 2))MB/h ../augmented "${vectors}kB/recording" ../augmented 145MB/h ../augmented/plan/ubm \
    4MB/h "$(trial_sets)" $((2 * vectors))kB/recording "$(trial_sets)"
}

trains_back_ends() { [[ -z $fusion_from && -d $data/background ]]; }

# back_end_of <part>: its transform, or nothing if it is scored by the plain cosine.
back_end_of() {
  if trains_back_ends || [[ -n $fusion_from && -f $fusion_from/model/$1/wccn.mat ]]; then echo "$model/$1/wccn.mat"; fi
}

# fuse_parts <name> <part>...: makes scores/eval/NAME.txt from the parts' raw scores, and adds it to $systems.
fuse_parts() {
  local name=$1 part inputs=() raw=$scores/eval/raw count=0 config=
  for part in "${@:2}"; do inputs+=("$raw/$part.txt"); done
  if calibrated; then
    # Only the fusion that new audio gets has the network last. Beside outside parts it is not favoured.
    [ "${!#}" != network ] || config=$conf/network_fusion.conf
    "$steps/calibrate.sh" --config "$config" --durations "$hears_audio" "$exp" "${inputs[@]}" "$scores/eval/$name.txt"
  else
    for part in $supervector_parts; do count=$((count + 1)); done
    "$steps/once.sh" --here true "$utils/choose_weights.py" "--config=$conf/fixed_fusion.conf" \
      "--supervector-parts=$count" "${inputs[@]}" "$exp/fusion/$name.conf"
    "$steps/once.sh" --here true fuse "--config=$exp/fusion/$name.conf" "${inputs[@]}" "$raw/$name.txt"
    "$steps/calibrate.sh" "$exp" "$raw/$name.txt" "$scores/eval/$name.txt"
  fi
  systems+=("$scores/eval/$name.txt")
}

vector_sets() { if trains_back_ends; then echo background; fi && trial_sets; }
