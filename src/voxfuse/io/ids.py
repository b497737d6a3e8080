"""One recording goes by several names: `x.sph` on side a is `x-a` or `x`, and `id1/clip/1.wav` is `id1-clip-1`."""

import re
from collections import Counter
from collections.abc import Collection

AUDIO_SUFFIXES = (
    ".wav", ".sph", ".flac", ".opus", ".ogg", ".oga", ".mp3", ".m4a", ".mp4", ".aac", ".amr", ".3gp", ".webm", ".mka",
    ".mkv", ".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".rf64", ".gsm", ".vox",
)  # fmt: skip
_SUFFIX = re.compile(rf"({'|'.join(map(re.escape, AUDIO_SUFFIXES))})(?=(:[ab])?$)")


def _bare(name: str) -> str:
    return re.sub(r"[/\\:]", "-", _SUFFIX.sub("", name.lower())).removesuffix("-a")


def respelled(names: list[str], known: Collection[str]) -> list[str]:
    """`names` as `known` spells them. They change only if none is known as it stands, and only one to one."""
    if any(name in known for name in names):
        return names
    ours, theirs = list(map(_bare, names)), list(map(_bare, known))
    our_counts, their_counts = Counter(ours), Counter(theirs)
    spelling = {
        bare: name for bare, name in zip(theirs, known, strict=True) if our_counts[bare] == their_counts[bare] == 1
    }
    return [spelling.get(bare, name) for bare, name in zip(ours, names, strict=True)]
