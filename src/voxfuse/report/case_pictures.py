"""The pictures of a case report, as SVG: whose speech lies where, and a ratio among the development trials."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxfuse.arrays import Vector
from voxfuse.report.markup import Html, tag

COLUMNS = 800  # Of a sound's outline.
_WIDTH, _LEFT = 960, 130  # The plot has COLUMNS units to the right of its labels.
_BLUE, _ORANGE, _GREY, _INK = "#0072B2", "#D55E00", "#b5b5b5", "#1c1c1c"  # Safe for colour blindness.
_VOICE_COLOURS = _BLUE, _ORANGE, "#009E73", "#CC79A7"
_TIME_STEPS = 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200
_BINS = 64
Spans = Sequence[tuple[float, float]]


class Sound(NamedTuple):
    label: str
    peaks: Vector  # For each of at most COLUMNS equal parts of it. Empty if the audio was not kept.
    speech: dict[str, Spans]  # By voice, in seconds.


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"


def _shape(name: str, *children: object, **attributes: object) -> Html:
    rounded = {key: round(value, 1) if isinstance(value, float) else value for key, value in attributes.items()}
    return tag(name, *children, **{key.replace("_", "-"): str(value) for key, value in rounded.items()})


def _text(words: str, x: float, y: float, anchor: str = "middle", colour: str = _INK) -> Html:
    return _shape("text", words, x=x, y=y, text_anchor=anchor, fill=colour, font_size=14)


def _upright(x: float, top: float, bottom: float, colour: str, **style: object) -> Html:
    return _shape("line", x1=x, x2=x, y1=top, y2=bottom, stroke=colour, **style)


def _picture(shapes: list[Html], height: float, caption: str) -> Html:
    svg = _shape(
        "svg", *shapes, viewBox=f"0 0 {_WIDTH} {height}", role="img", aria_label=caption, style="min-width:36rem"
    )
    return tag("figure", tag("div", svg, class_="scroll"), tag("figcaption", caption))


def _outline(peaks: Vector, middle: float) -> Html:
    heights = 0.3 + 26 * np.sqrt(peaks / max(peaks.max(), 1))
    places = _LEFT + (np.arange(len(peaks)) + 0.5) * COLUMNS / len(peaks)
    points = zip([*places, *places[::-1]], [*(middle - heights), *(middle + heights[::-1])], strict=True)
    return _shape("polygon", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points), fill=_GREY)


def timeline(sounds: list[Sound], seconds: float, caption: str) -> Html:
    """Each sound's outline, and under it a lane for each of its voices."""
    shapes, top, lanes, scale = [], 4.0, 0, COLUMNS / max(seconds, 0.01)
    for sound in sounds:
        if len(sound.peaks):
            shapes += [_text(sound.label, _LEFT - 10, top + 33, "end"), _outline(sound.peaks, top + 28)]
            top += 60
        for name, spans in sound.speech.items():
            bars = "".join(f"M{_LEFT + start * scale:.2f} {top + 8}H{_LEFT + end * scale:.2f}" for start, end in spans)
            colour = _VOICE_COLOURS[lanes % len(_VOICE_COLOURS)]
            shapes += [
                _text(name, _LEFT - 10, top + 13, "end", colour),
                _shape("rect", x=_LEFT, y=top, width=COLUMNS, height=16, fill="#f3f3f3"),
                _shape("path", d=bars, stroke=colour, stroke_width=16),
            ]
            top, lanes = top + 21, lanes + 1
    step = next((step for step in _TIME_STEPS if seconds <= 10 * step), math.ceil(seconds / 36000) * 3600)
    for time in range(0, int(seconds) + 1, step):
        x = _LEFT + time * scale
        shapes += [_upright(x, top, top + 5, _INK), _text(_clock(time), x, top + 20)]
    return _picture(shapes, top + 26, caption)


def _power_of_ten(exponent: int) -> str:
    return f"{10**exponent:,}" if exponent >= 0 else f"{10**exponent:.{-exponent}f}"


def ratio_scale(log_ratio: float, bounds: Vector, targets: Vector, nontargets: Vector, caption: str) -> Html:
    """All are natural logarithms. Trials beyond the scale's ends are left out."""
    low, high = math.floor(bounds[0] / math.log(10) - 1), math.ceil(bounds[1] / math.log(10) + 1)
    left, top, base = (_WIDTH - COLUMNS) / 2, 44.0, 170.0 if len(targets) else 70.0

    def place(value: float) -> float:
        return float(left + (value / math.log(10) - low) / (high - low) * COLUMNS)

    lowest, highest = map(place, bounds)
    shapes = [_shape("rect", x=lowest, y=top, width=highest - lowest, height=base - top, fill="#f3f3f3")]
    for name, ratios, colour, x, anchor in (
        ("Different speakers", nontargets, _ORANGE, left, "start"),
        ("Same speaker", targets, _BLUE, left + COLUMNS, "end"),
    ):
        if len(ratios):
            counts = np.histogram(ratios / math.log(10), _BINS, (low, high))[0]
            heights = base - (base - top - 8) * counts / max(counts.max(), 1)
            steps = "".join(f"V{height:.1f}h{COLUMNS / _BINS}" for height in heights)
            shapes.append(_shape("path", d=f"M{left} {base}{steps}V{base}", fill=colour, fill_opacity="0.55"))
            shapes.append(_text(name, x, base + 40, anchor, colour))
    for x, name in (lowest, "lower bound"), (highest, "upper bound"):
        shapes += [_upright(x, top, base, "#666", stroke_dasharray=4), _text(name, x, top - 5, colour="#666")]
    shapes.append(_shape("path", d=f"M{left} {base}h{COLUMNS}", stroke=_INK))
    for exponent in range(low, high + 1):
        x = place(exponent * math.log(10))
        shapes += [_upright(x, base, base + 5, _INK), _text(_power_of_ten(exponent), x, base + 20)]
    x = place(log_ratio)
    shapes += [_upright(x, top, base, _INK, stroke_width=3), _text("▼ this comparison", x - 7, 20, "start")]
    return _picture(shapes, base + 46, caption)
