#!/usr/bin/env bash
# Retrain the network that find-speech ships with, from openly licensed audio; NOTICE credits it.
# It needs Debian's apt-get and fluidsynth, and fetches about 400 MB of packages without installing them.
#
# Usage: local/train_speech_network.sh <librispeech-dir> <work-dir> <network-out>
#  e.g.: local/train_speech_network.sh LibriSpeech exp/network src/voxfuse/frontend/speech_network.ark
set -euo pipefail
here=$(CDPATH='' cd "$(dirname "$0")" && pwd)
# shellcheck source=utils/parse_options.sh
. "$here/../utils/parse_options.sh"
# shellcheck source=path.sh
. "$here/../path.sh"
librispeech=$1 work=$2 network=$3
share=$work/usr/share

mkdir -p "$work"
if [ ! -d "$share" ]; then
  (cd "$work" && apt-get download asterisk-core-sounds-{it,ru}-wav endless-sky-data musescore-general-soundfont-small \
    naev-data sonic-pi-samples)
  for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work"; done
fi
[ -d "$work/composed" ] || "$here/compose_music.py" "$share/sounds/sf3/MuseScore_General_Lite.sf3" "$work/composed"

# The open-speech protocol's background speakers, and two voices that read telephone prompts.
{
  find "$librispeech/train-clean-5" -type f ! -name '*.txt'
  for speaker in "$librispeech"/train-clean-100/*; do
    find "$speaker" -type f ! -name '*.txt' | sort | sed -n 1p
  done
  find "$share/asterisk/sounds" -name '*.wav' -size +40k | grep -v -E 'beep|tone|silence|monkeys' | sort | awk 'NR % 2'
} | sort > "$work/speech"
{
  find "$work/composed" -name '*.wav'
  find "$share" -name ambiphonic.ogg -o -name void_sensor.ogg -o -name 'loop_*.flac' -o -name 'guit_*.flac'
} | sort > "$work/music"
find "$share/sonic-pi" "$share/games/endless-sky/sounds" -name '*.flac' -o -name '*.wav' | grep -v robot |
  sort > "$work/effects"

"$here/train_speech_network.py" "$work/speech" "$work/music" "$work/effects" "$network"
