#!/usr/bin/env bash
# Made first_release.tar.gz: tiny systems and enrolments of synthetic voices, stored by release 0.1.0 (commit
# 101d0b0), with the tables that its verify.sh printed. The archive stands for what users have, so it never changes.
#
# Usage: tests/system/make_first_release.sh <checkout-of-0.1.0> <new-work-dir>
set -euo pipefail
old=$(cd "$1" && pwd)
mkdir "$2" && cd "$2"
# shellcheck source=/dev/null
. "$old/path.sh"

"$old/local/prepare_demo.py" --speakers=4 "$PWD/calls" "$PWD/full"
cp -R full bare
rm -r bare/dev_{enroll,test}
rm -f bare/*/{spk2gender,utt2channel}
cp -R "$old/conf" conf
for name in mfcc lpcc plp envelope detail low pitch poles; do echo --num-ceps=4 >> "conf/$name.conf"; done
echo --rank=10 >> conf/nap.conf

mkdir known questioned
for person in eval000 eval001; do
  for call in known:0 questioned:1; do
    python3 -c 'import sys, soundfile; soundfile.write(sys.argv[2], *soundfile.read(sys.argv[1]), "ULAW")' \
      "calls/eval_test/$person-test${call#*:}.wav" "${call%:*}/$person.wav"
  done
  echo "$person known/$person.wav" >> known/wav.scp
done
printf 'eval000 m\neval001 f\n' > known/spk2gender

for data in full bare; do
  options=(--nj 1 --stop-stage 5 --conf-dir conf --data "$data")
  "$old/egs/nist03/run.sh" "${options[@]}" --num-gauss 4 --root-gauss 4 --exp "nist03-$data/exp"
  "$old/egs/nist02/run.sh" "${options[@]}" --num-gauss 4 --exp "nist02-$data/exp"
  "$old/egs/custom/run.sh" "${options[@]}" --exp "custom-$data/exp"
done
for case in {nist03,nist02,custom}-{full,bare}; do
  "$old/steps/enroll.sh" --nj 1 "$case/exp" known "$case/enrolled"
  "$old/steps/verify.sh" --nj 1 "$case/exp" "$case/enrolled" questioned/*.wav > "$case/table.tsv"
done

# Features, records and logs are large or hold paths, and nothing reads them later.
{
  find known questioned ./*/table.tsv ./*/exp/{system,conf,model,data} ./*-full/exp/fusion ./*/enrolled/{identity,seconds,data,models} \
    \( -name work -o -name log -o -path '*/exp/data/*' -name wav.scp -o -path '*/enrolled/*' -name wav.scp -o -name description \) \
    -prune -o -type f -print
  ls ./*/enrolled/work/enrolment
} | sort | tar --owner=0 --group=0 --numeric-owner -czf first_release.tar.gz -T -

# first_release_feats.tar.gz adds the features that three of the enrolments' models were made from.
for kept in 'nist03:mapped|glds|vad' 'nist02:feats|vad' 'custom:vectors|vad'; do
  find "${kept%:*}-full/enrolled/feats" -type f \( -name '*.scp' ! -path '*/work/*' -o -name out.ark \) |
    grep -E "/(${kept#*:})\.scp"
done | sort > features
grep '\.scp$' features | xargs perl -pi -e "s#\\Q$PWD\\E#/elsewhere#"
tar --owner=0 --group=0 --numeric-owner -czf first_release_feats.tar.gz -T features
