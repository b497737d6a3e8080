import os
from pathlib import Path

import pytest

from support import write
from voxfuse.errors import InputError
from voxfuse.workflow.published import publish


def results(text, *names):
    for name in names:
        write(f"made/{name}", text)
    publish("made", "exp", "report")


def shown():
    files = (file for file in Path("exp").rglob("*") if file.is_file() and file.parts[1] not in (".records", "work"))
    return {str(file.relative_to("exp")): file.read_text().strip() for file in files}


def test_new_results_replace_all_of_ours_and_nothing_else():
    results("old", "report.html", "plots/dev.png", "plots/edited.png")
    write("exp/plots/edited.png", "mine"), write("exp/notes", "mine")
    results("new", "report.html")
    assert shown() == {"report.html": "new", "plots/edited.png": "mine", "notes": "mine"}


@pytest.mark.parametrize("ran_before", [False, True])
def test_a_users_file_stops_it_before_anything_changes(ran_before):
    if ran_before:
        results("old", "report.html", "results.txt")
    write("exp/results.txt", "mine")
    before = shown()
    with pytest.raises(InputError, match=r"results\.txt is your own"):
        results("new", "report.html", "results.txt")
    assert shown() == before


def test_the_first_releases_results_are_set_aside_once():
    write("exp/work/replacements"), write("exp/report.html", "first")
    results("second", "report.html")
    results("third", "report.html")
    assert shown() == {"report.html": "third", "report.html.outdated": "first"}


@pytest.mark.parametrize("survivors", range(4))
def test_a_kill_at_any_rename_is_recovered(monkeypatch, survivors):
    results("old", "a", "b")
    replace, calls = os.replace, []

    def dying(source, target):
        if len(calls) == survivors:
            raise KeyboardInterrupt
        calls.append(replace(source, target))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", dying)
        results("killed", "a", "b")
    results("new", "a", "b")
    assert shown() == {"a": "new", "b": "new"}
