# shellcheck shell=bash disable=SC2154
# The GMM-UBM of Campbell, Reynolds and Campbell, section 4: MFCC, feature mapping, MAP, top-5 scoring, T-norm.

gmm_sets() { role ubm && role channels && echo cohort; }

gmm_features() { front_end compute-mfcc mfcc "$1"; }

has_channels() { [ -f "$exp/data/$(role channels)/utt2channel" ]; }

# Sets $frames to the features of a set as the UBM sees them.
gmm_frames() {
  frames=$out/feats/mfcc/$1/feats.scp
  has_channels || return 0
  "$steps/per_recording.sh" "$data/$1" map-features "$model/gmm/root.mdl" "ark:$model/gmm/channels.ark" \
    "scp:$frames" "scp:$out/feats/mfcc/$1/mapped.scp"
  frames=$out/feats/mfcc/$1/mapped.scp
}

# gmm_adapt <set> <models.ark> [option]
gmm_adapt() {
  gmm_frames "$1"
  "$steps/per_model.sh" "$data/$1" map-adapt "--config=$conf/map.conf" "--spk2utt=$data/$1/spk2utt" "${@:3}" \
    "$model/gmm/ubm.mdl" "scp:$frames" "ark:$2"
}

gmm_train() {
  local set
  if has_channels; then
    set=$(role channels) frames=$out/feats/mfcc/$(role channels)/feats.scp
    "$steps/train_ubm.sh" --num-gauss "$root_gauss" "$data/$set" "$frames" "$model/gmm/root.mdl"
    "$steps/per_model.sh" "$data/by_channel" map-adapt "--config=$conf/map_channels.conf" \
      "--spk2utt=$data/by_channel/spk2utt" "$model/gmm/root.mdl" "scp:$frames" "ark:$model/gmm/channels.ark"
  else
    say "$(role channels) has no utt2channel, so features are not mapped"
  fi
  set=$(role ubm)
  gmm_frames "$set"
  "$steps/train_ubm.sh" --num-gauss "$num_gauss" "$data/$set" "$frames" "$model/gmm/ubm.mdl"
  gmm_adapt cohort "$model/gmm/cohort.ark" --allow-silent
}

gmm_enroll() { gmm_adapt "$1" "$out/models/$1/gmm.ark"; }

gmm_score() {
  gmm_frames "$3"
  "$steps/score.sh" --ubm "$model/gmm/ubm.mdl" --cohort "$model/gmm/cohort.ark" --cohort-data "$exp/data/cohort" \
    "$1" "$data/$3" "$2/gmm.ark" "$frames" "$4/gmm.txt"
}
