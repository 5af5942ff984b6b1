"""The short form of `scripts/differential`."""

import pytest
from faults.differential import Tally, try_project


@pytest.mark.parametrize("seed", [1, 2])
def test_the_floor_and_validate_agree_with_cargo_on_a_clean_copy(tmp_path, seed):
    tally = Tally()
    try_project(tmp_path.resolve(), seed, 6, tally, ahead=seed == 2)
    assert (tally.changes, tally.disagreements) == (6, [])
