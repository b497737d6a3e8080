#!/usr/bin/env python3
"""Embeddings from onnxruntime and kaldi-native-fbank, as their user would write it for 16 kHz audio.

Usage: embedding_peer.py <model.onnx> <wav.scp> <vectors.ark>
"""

import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import kaldi_native_fbank
import kaldiio
import numpy as np
import onnxruntime
import soundfile

model, wav_scp, output = sys.argv[1:]
settings = onnxruntime.SessionOptions()
settings.intra_op_num_threads = settings.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
[features] = session.get_inputs()
is_wespeaker = features.name == "feats"
options = kaldi_native_fbank.FbankOptions()
options.frame_opts.dither, options.mel_opts.num_bins = 0, features.shape[2]
options.frame_opts.window_type = "hamming" if is_wespeaker else "povey"

vectors = {}
with open(wav_scp) as listing:
    for key, path in map(str.split, listing):
        fbank = kaldi_native_fbank.OnlineFbank(options)
        fbank.accept_waveform(16000, soundfile.read(path, dtype="float32")[0] * (32768 if is_wespeaker else 1))
        frames = np.array([fbank.get_frame(index) for index in range(fbank.num_frames_ready)])
        vectors[key] = session.run(None, {features.name: (frames - frames.mean(0))[None]})[0][0]
kaldiio.save_ark(output, vectors)
