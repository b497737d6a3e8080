# shellcheck shell=bash
# Sourced by each run.sh that trains the GMM + SVM system on real speech: sources.sh, and the GMMs' sizes.
num_gauss=  # UBM components; by default they follow the amount of data, up to 2048
root_gauss=  # Components of feature mapping's root; by default a quarter as many, up to 512
option_files+=("${BASH_SOURCE[0]}")
# shellcheck source=steps/lib/sources.sh
. "${BASH_SOURCE[0]%/*}/sources.sh"

# The paper gives no sizes. These make 1024 and 256 components of six hours, and 2048 and 512 of a NIST background.
choose_sizes() {
  local size
  size=$("$utils/choose_size.py" --seconds-each=20 --most=2048 "$data/$(role ubm)")
  num_gauss=${num_gauss:-$size}
  size=$("$utils/choose_size.py" --seconds-each=80 --most=512 "$data/$(role channels)")
  root_gauss=${root_gauss:-$size}
}
