# shellcheck shell=bash disable=SC2154
# From audio to frames, for every scorer.

# find_speech <set>: makes $out/speech/SET/{audio,speech}.scp, which all front ends share.
find_speech() {
  local set=$data/$1 dir=$out/speech/$1
  [ "$1" != augmented ] || set=$exp/augmented
  "$steps/per_recording.sh" "$set" remove-tones --link-unchanged "scp:$set/wav.scp" "scp:$dir/audio.scp"
  "$steps/per_recording.sh" "$set" find-speech "scp:$dir/audio.scp" "scp:$dir/speech.scp"
}

# front_end <tool> <name> <set> [more-options-file]
# Makes $out/feats/NAME/SET/{raw,vad,feats}.scp, by conf/NAME.conf, NAME_vad.conf and NAME_process.conf.
front_end() {
  local set=$data/$3 dir=$out/feats/$2/$3 speech=$out/speech/$3
  "$steps/per_recording.sh" "$set" "$1" "--config=$conf/$2.conf" ${4:+"--config=$4"} \
    "scp:$speech/audio.scp" "scp:$dir/raw.scp"
  "$steps/per_recording.sh" "$set" detect-speech "--config=$conf/$2_vad.conf" "--front-end=$conf/$2.conf" \
    "--speech=scp:$speech/speech.scp" "--tolerance=$energy_tolerance" "scp:$dir/raw.scp" "scp:$dir/vad.scp"
  "$steps/per_recording.sh" "$set" process-feats "--config=$conf/$2_process.conf" "--vad=scp:$dir/vad.scp" \
    "scp:$dir/raw.scp" "scp:$dir/feats.scp"
}

# measure_speech <set> <file> [option]: the seconds of speech, by the front end that the system names.
measure_speech() {
  "$steps/once.sh" --here true measure-speech "--front-end=$conf/$main_front_end.conf" "${@:3}" \
    "scp:$out/feats/$main_front_end/$1/vad.scp" "$2"
}
