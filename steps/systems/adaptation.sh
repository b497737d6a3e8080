# shellcheck shell=bash disable=SC2034,SC2154
# Longworth and Gales: MAP, MMI-MAP and augmented GMMs. Calibration gives the A-GMM its posterior.
# shellcheck source=steps/parts/adapted.sh
. "$steps/parts/adapted.sh"

parts="map mmi agmm"
finals="gmm mmi agmm"
last_final_parts=agmm
main_front_end=plp
trains_on_enrolment=true
parts_share_files=true
[ "${impostors-}" = background ] || needs_background=false
