"""What Kaldi's validate_data_dir.sh demands of a data directory. Its binaries come without that script."""

from pathlib import Path


def assert_kaldi_accepts(folder):
    files = [file for file in Path(folder).iterdir() if file.is_file()]
    tables = {file.name: [line.split() for line in file.read_bytes().splitlines()] for file in files}
    keys = {name: [row[0] for row in rows] for name, rows in tables.items()}
    utterances, speakers = keys["utt2spk"], keys["spk2utt"]
    assert utterances == sorted(set(utterances))
    assert speakers == sorted(set(speakers))
    assert tables["utt2spk"] == [[key, speaker] for speaker, *members in tables["spk2utt"] for key in members]
    recordings = utterances
    if "segments" in tables:
        assert all(len(row) == 4 and float(row[3]) > float(row[2]) for row in tables["segments"])
        assert "wav.scp" in tables
        recordings = sorted({row[1] for row in tables["segments"]})
    for name, found in keys.items():
        if name == "wav.scp" or name.startswith("reco2"):
            assert found == recordings, name
        elif name == "cmvn.scp" or name.startswith("spk2"):
            assert found == speakers, name
        elif name in ("segments", "text", "feats.scp", "vad.scp") or name.startswith("utt2"):
            assert found == utterances, name
    assert all(float(seconds) > 0 for _, seconds in tables.get("utt2dur", []))
    assert all(gender in (b"m", b"f") for _, gender in tables.get("spk2gender", []))
