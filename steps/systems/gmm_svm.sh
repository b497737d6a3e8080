# shellcheck shell=bash disable=SC2034,SC2154
# Campbell, Reynolds and Campbell: a GMM-UBM and a GLDS SVM, fused linearly and by a perceptron.
# shellcheck source=steps/parts/gmm.sh
. "$steps/parts/gmm.sh"
# shellcheck source=steps/parts/svm.sh
. "$steps/parts/svm.sh"

parts="gmm svm"
finals="gmm svm perceptron fusion"
finals_without_development="gmm svm fusion"
main_front_end=mfcc

combine() {
  "$steps/once.sh" --here true fuse "--config=$conf/linear_fusion.conf" "$1/gmm.txt" "$1/svm.txt" "$1/fusion.txt"
}

inputs_of() { if [ "$1" = perceptron ]; then echo gmm svm; else echo "$1"; fi; }
