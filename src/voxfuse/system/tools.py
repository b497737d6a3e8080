"""The tools that a trained system can run in its own process.

Each function here takes the command line of the tool in bin/, opens the trained files once, and returns what is
done to every batch. The work itself is the tool's own, in voxfuse.stages.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from voxfuse.arrays import Vector, to_int16
from voxfuse.errors import InputError
from voxfuse.frontend.fbank import Fbank, FbankOptions
from voxfuse.frontend.framing import Extractor
from voxfuse.frontend.lpcc import Lpcc, LpccOptions
from voxfuse.frontend.mel import MelOptions
from voxfuse.frontend.mfcc import Mfcc
from voxfuse.frontend.plp import Plp, PlpOptions
from voxfuse.frontend.process import ProcessOptions
from voxfuse.frontend.speech import SpeechOptions, find_speech
from voxfuse.frontend.tones import ToneOptions, remove_tones
from voxfuse.frontend.vad import VadOptions
from voxfuse.gmm.adaptation import MapOptions
from voxfuse.gmm.posteriors import Aligner
from voxfuse.io.compression import Compression, Method, as_read_back
from voxfuse.io.models import read_array, read_gmm
from voxfuse.io.recordings import Recording
from voxfuse.io.speaker_network import SpeakerNetwork
from voxfuse.io.speech_network import read_speech_network
from voxfuse.io.tables import InMemory, Keyed, Lookup
from voxfuse.io.trials import Trials, join_systems
from voxfuse.stages import discriminative, features, vectors
from voxfuse.stages.cohort import Cohort, CohortOptions, TrialScorer
from voxfuse.stages.counts import CountRecordings, set_counts
from voxfuse.stages.durations import DurationOptions, seconds_by_trial
from voxfuse.stages.embeddings import Embedder, EmbeddingOptions
from voxfuse.stages.fusing import FuseOptions, Fuser
from voxfuse.stages.gmm import ChannelMapper, adapt_model
from voxfuse.stages.normalising import NormOptions, normalise
from voxfuse.stages.scoring import ImpostorOptions, Impostors, Scorer, ScoringOptions
from voxfuse.stages.speakers import AllowSilent, Model2Spk, Spk2Utt
from voxfuse.stages.svm import BackgroundOptions, SvmTrainer
from voxfuse.svm.training import SvmOptions
from voxfuse.system.batch import Audio, Batch, Scores, Seconds
from voxfuse.vectors import ivector

Run = Callable[[Batch], None]


def _each_entry(source: str, output: str, convert: Callable[[str, Vector], Vector]) -> Run:
    def run(batch: Batch) -> None:
        batch.put_table(output, ((key, convert(key, array)) for key, array in batch.table(source).items()))

    return run


def _each_recording(wav: str, output: str, convert: Callable[[Recording], Vector]) -> Run:
    def run(batch: Batch) -> None:
        batch.put_table(output, ((key, convert(recording)) for key, recording in batch.get(wav, Audio).items()))

    return run


def _read_ubm(name: str) -> Aligner:
    return Aligner(read_gmm(name)[0])


def _remove_tones(
    wav: str,
    cleaned_wav: str,
    *,
    options: ToneOptions,
    link_unchanged: features.LinkUnchanged = False,
    round_segments: Annotated[bool, "Round to 16 bits what the tool cannot link to, as its archive does"] = True,
) -> Run:
    def clean(recording: Recording) -> Recording:
        cleaned = remove_tones(recording.samples, recording.rate, options)
        if cleaned is recording.samples and link_unchanged and (recording.file or not round_segments):
            return recording
        return recording._replace(samples=to_int16(cleaned))

    return lambda batch: batch.put(
        cleaned_wav, Audio({key: clean(each) for key, each in batch.get(wav, Audio).items()})
    )


def _find_speech(wav: str, speech: str, *, options: SpeechOptions, network: features.Network = "") -> Run:
    layers = read_speech_network(network)
    return _each_recording(wav, speech, lambda each: find_speech(each.samples, each.rate, layers, options))


def _extract(extractor: Extractor, wav: str, feats: str, compress: Method) -> Run:
    return _each_recording(
        wav, feats, lambda recording: as_read_back(features.cepstra_of_recording(extractor, recording), compress)
    )


def _compute_fbank(wav: str, feats: str, *, options: FbankOptions, compress: Compression = "none") -> Run:
    return _extract(Fbank(options), wav, feats, compress)


def _compute_mfcc(wav: str, feats: str, *, options: MelOptions, compress: Compression = "none") -> Run:
    return _extract(Mfcc(options), wav, feats, compress)


def _compute_lpcc(wav: str, feats: str, *, options: LpccOptions, compress: Compression = "none") -> Run:
    return _extract(Lpcc(options), wav, feats, compress)


def _compute_plp(wav: str, feats: str, *, options: PlpOptions, compress: Compression = "none") -> Run:
    return _extract(Plp(options), wav, feats, compress)


def _detect_speech(
    feats: str, vad: str, *, options: VadOptions, speech: features.Speech = "", shift: features.ShiftOptions
) -> Run:
    frame_shift = shift.milliseconds()

    def run(batch: Batch) -> None:
        decisions = batch.table(speech) if speech else None
        cepstra = batch.table(feats)
        batch.put_table(
            vad, ((key, features.select_frames(key, cepstra[key], decisions, frame_shift, options)) for key in cepstra)
        )

    return run


def _process_feats(
    raw: str, feats: str, *, options: ProcessOptions, vad: features.Vad = "", compress: Compression = "none"
) -> Run:
    def run(batch: Batch) -> None:
        decisions = batch.table(vad) if vad else None
        cepstra = batch.table(raw)
        processed = ((key, features.speech_frames(key, cepstra[key], decisions, options)) for key in cepstra)
        batch.put_table(feats, ((key, as_read_back(frames, compress)) for key, frames in processed))

    return run


def _measure_speech(vad: str, output: str, *, spk2utt: Spk2Utt = "", shift: features.ShiftOptions) -> Run:
    frame_shift = shift.milliseconds()

    def run(batch: Batch) -> None:
        decisions = batch.table(vad)
        batch.put(output, Seconds(features.seconds_of_speech(decisions, batch.groups(spk2utt, decisions), frame_shift)))

    return run


def _map_features(root: str, channels: str, feats: str, mapped: str, *, compress: Compression = "none") -> Run:
    mapper = ChannelMapper(read_gmm(root)[0], Lookup(channels, "matrix"))
    return _each_entry(feats, mapped, lambda _, frames: as_read_back(mapper(frames)[0], compress))


def _map_adapt(
    ubm: str, feats: str, models: str, *, options: MapOptions, spk2utt: Spk2Utt = "", allow_silent: AllowSilent = False
) -> Run:
    aligner = _read_ubm(ubm)

    def run(batch: Batch) -> None:
        table = batch.table(feats)
        groups = batch.groups(spk2utt, table)
        batch.put_table(
            models,
            ((name, adapt_model(aligner, name, table, groups[name], options, allow_silent)[0]) for name in groups),
        )

    return run


def _agmm_train(
    ubm: str,
    models: str,
    feats: str,
    agmms: str,
    *,
    lists: discriminative.EnrolmentOptions,
    options: discriminative.AgmmOptions,
) -> Run:
    if not options.impostors:
        raise InputError("without --impostors, a model would depend on who else is enrolled")
    aligner = _read_ubm(ubm)
    trainer = discriminative.AgmmTrainer(aligner, discriminative.read_impostors(ubm, options), options)

    def run(batch: Batch) -> None:
        frames = batch.table(feats)
        groups = batch.groups(lists.utt2spk, frames)
        enrolment = discriminative.Enrolment(
            aligner, batch.table(models), frames, frames.origin, groups, batch.people(groups), list(groups)
        )
        batch.put_table(agmms, ((name, trainer.train(enrolment, name)) for name in groups))

    return run


def _glds_expand(feats: str, output: str, *, options: vectors.GldsOptions) -> Run:
    return _each_entry(feats, output, lambda key, frames: vectors.glds_vector(key, frames, options))


def _make_supervectors(
    ubm: str, feats: str, output: str, *, options: vectors.SupervectorOptions, compress: Compression = "none"
) -> Run:
    aligner = _read_ubm(ubm)
    return _each_entry(
        feats, output, lambda _, frames: as_read_back(vectors.supervector_of(aligner, frames, options), compress)
    )


def _extract_ivectors(ubm: str, extractor_file: str, feats: str, output: str) -> Run:
    aligner = _read_ubm(ubm)
    extractor = ivector.Extractor(read_array(extractor_file, ndim=2)[0], aligner.gmm.size)
    return lambda batch: batch.put_table(
        output, vectors.extract_ivectors(aligner, extractor, batch.table(feats).items())
    )


def _extract_embeddings(
    model: str, wav: str, output: str, *, options: EmbeddingOptions, speech: features.Speech = ""
) -> Run:
    embed = Embedder(SpeakerNetwork(model), options)

    def run(batch: Batch) -> None:
        decisions = batch.table(speech) if speech else None
        batch.put_table(output, ((key, embed(each, decisions)) for key, each in batch.get(wav, Audio).items()))

    return run


def _project_vectors(
    source: str,
    output: str,
    *,
    options: vectors.ProjectionOptions,
    spk2utt: Spk2Utt = "",
    allow_silent: AllowSilent = False,
    compress: Compression = "none",
) -> Run:
    projection = options.read(InMemory(source))

    def run(batch: Batch) -> None:
        table = batch.table(source)
        if spk2utt:
            projected = vectors.project_models(projection, table, batch.groups(spk2utt, table).items(), allow_silent)
        else:
            projected = vectors.project_recordings(projection, table)
        batch.put_table(output, ((key, as_read_back(vector, compress)) for key, vector in projected))
        batch.put_counts(source, output, spk2utt)

    return run


def _svm_train(
    background: str,
    targets: str,
    models: str,
    *,
    options: SvmOptions,
    spk2utt: Spk2Utt = "",
    model2spk: Model2Spk = "",
    files: BackgroundOptions,
    allow_silent: AllowSilent = False,
) -> Run:
    trainer = SvmTrainer(Lookup(background, "vector"), files, options)

    def run(batch: Batch) -> None:
        table = batch.table(targets)
        groups = batch.groups(spk2utt, table)
        trained = trainer.train(table, groups.items(), batch.people(groups), allow_silent)
        batch.put_table(models, ((name, model) for name, model, _ in trained))

    return run


def _models(batch: Batch, models: str, options: ScoringOptions, count_recordings: bool) -> Keyed:
    table = batch.table(models)
    if options.plda and count_recordings:
        set_counts(table, batch.counts(models))
    return table


def _score_impostors(
    models: str,
    impostors: str,
    scores: str,
    *,
    options: ScoringOptions,
    lists: ImpostorOptions,
    count_recordings: CountRecordings = True,
) -> Run:
    recordings = Impostors(Scorer(options), impostors)

    def run(batch: Batch) -> None:
        claimed = _models(batch, models, options, count_recordings)
        names = sorted(claimed)
        rivals = lists.rivals(names, batch.genders(lists.spk2gender, names))
        batch.put_table(scores, recordings.scores(claimed, names, rivals))

    return run


def _score(
    models: str,
    tests: str,
    trials_file: str,
    output: str,
    *,
    options: ScoringOptions,
    cohort_options: CohortOptions,
    count_recordings: CountRecordings = True,
) -> Run:
    if cohort_options.composite_scale:
        raise InputError("with --composite-scale, a score would depend on who else is enrolled")
    scorer, cohort = Scorer(options), Cohort(cohort_options, options)

    def run(batch: Batch) -> None:
        trials, table = batch.trials, batch.table(tests)
        genders = batch.genders(cohort_options.spk2gender, trials.models.names)
        claimed = _models(batch, models, options, count_recordings)
        score_trials = TrialScorer(scorer, cohort, claimed, table, trials, genders)
        cohort_scores: dict[str, Vector] = {}
        batch.put(output, Scores(trials, score_trials(table.items(), cohort_scores.__setitem__)))
        if cohort_options.cohort_scores:
            batch.put_table(cohort_options.cohort_scores, cohort_scores.items())

    return run


def _tnorm(scores: str, cohort_scores: str, output: str, *, options: NormOptions) -> Run:
    def run(batch: Batch) -> None:
        trials, values = batch.get(scores, Scores)
        of_tests, of_models = batch.table(cohort_scores), batch.table(options.impostor_scores or cohort_scores)
        genders = batch.genders(options.spk2gender, trials.models.names)
        batch.put(output, Scores(trials, normalise(trials, values, of_tests, of_models, genders, options)))

    return run


def _fuse(systems: list[str], output: str, *, options: FuseOptions, durations: DurationOptions) -> Run:
    fuser = Fuser(systems, options)

    def run(batch: Batch) -> None:
        trials, scores = join_systems(batch.get(system, Scores) for system in systems)
        seconds = None
        if durations.model_seconds:
            of_model, of_test = batch.get(durations.model_seconds, Seconds), batch.get(durations.test_seconds, Seconds)
            seconds = seconds_by_trial(trials, of_model, of_test)
        batch.put(output, Scores(trials, fuser(scores, seconds)))

    return run


def _concatenate(parts: list[str], output: str) -> Run:
    def run(batch: Batch) -> None:
        present = [batch.get(part, Scores) for part in parts if batch.has(part)]  # A gender may have no trials.
        trials = Trials.concatenate([part.trials for part in present])
        batch.put(output, Scores(trials, np.concatenate([part.values for part in present])))

    return run


TOOLS: dict[str, Callable[..., Run]] = {
    "agmm-train": _agmm_train,
    "compute-fbank": _compute_fbank,
    "compute-lpcc": _compute_lpcc,
    "compute-mfcc": _compute_mfcc,
    "compute-plp": _compute_plp,
    "concatenate.sh": _concatenate,
    "detect-speech": _detect_speech,
    "extract-embeddings": _extract_embeddings,
    "extract-ivectors": _extract_ivectors,
    "find-speech": _find_speech,
    "fuse": _fuse,
    "glds-expand": _glds_expand,
    "make-supervectors": _make_supervectors,
    "map-adapt": _map_adapt,
    "map-features": _map_features,
    "measure-speech": _measure_speech,
    "process-feats": _process_feats,
    "project-vectors": _project_vectors,
    "remove-tones": _remove_tones,
    "score": _score,
    "score-impostors": _score_impostors,
    "svm-train": _svm_train,
    "tnorm": _tnorm,
}
