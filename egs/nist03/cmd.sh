# shellcheck shell=bash disable=SC2034
# How jobs are run. On Slurm: cmd="utils/slurm.py --config conf/slurm.conf". Kaldi's queue.pl works too.
cmd=utils/run.py
