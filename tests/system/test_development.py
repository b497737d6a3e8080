import pytest

from voxfuse.io.datadir import DataDir
from voxfuse.io.trials import Trials
from voxfuse.system.development import choose_sample


@pytest.mark.parametrize("tests_name_their_people", [True, False])
def test_a_sample_of_a_large_sparse_set_has_both_genders_and_both_classes(rng, tests_name_their_people):
    people = [f"{gender}{number:03d}" for gender in "fm" for number in range(150)]
    calls = {f"call{number:04d}": people[number % 300] for number in range(1500)}
    rows = {(person, key, True) for key, person in calls.items()}
    rows |= {
        (other, key, False) for key, person in calls.items() for other in rng.choice(people, 10) if other != person
    }
    known = DataDir({"utt2spk": {name: name for name in people}, "utt2dur": dict.fromkeys(people, "3600")})
    tables = {"utt2spk": calls if tests_name_their_people else {key: key for key in calls}}
    questioned = DataDir(tables | {"utt2dur": dict.fromkeys(calls, "120")}, Trials.of(sorted(rows)))
    sample = choose_sample(known, questioned, [])
    assert 0.3 < sum(name.startswith("f") for name in sample.models) / len(sample.models) < 0.7
    assert (len(sample.models), len(sample.tests)) == (45, 90)
    assert sample.trials.targets.sum() == 45
    assert (~sample.trials.targets).sum() > 100
    assert all(calls[key] == person for key, person in sample.tests.items())
