"""When a pass is repeated, as a table."""

import pytest

from rust_ai_native.adapters.staleness.repeating import Change, outdating

pytestmark = pytest.mark.quick

DATA, SOURCE, AGAIN = {}, {"is_source": True}, {"changed_before": True}
CASES = {
    # The change, and whether it repeats: a usual pass, one in which a test failed, the last one.
    "data": (DATA, (True, False, False)),
    "data again": (DATA | AGAIN, (False, False, False)),
    "a source": (SOURCE, (True, True, True)),
    "a source again": (SOURCE | AGAIN, (True, True, True)),
    "a source, undone": (SOURCE | {"has_same_content": True}, (True, True, True)),
    "a source again, the same": (SOURCE | AGAIN | {"has_same_content": True}, (False, False, False)),
    "a generated source": (SOURCE | {"is_generated": True}, (True, True, True)),
    "a generated source again": (SOURCE | AGAIN | {"is_generated": True}, (False, False, False)),
}


@pytest.mark.parametrize(("facts", "repeats"), CASES.values(), ids=CASES)
def test_one_change(facts, repeats):
    changes = [Change("file", **facts), Change("output", changed_before=True)]
    passes = [(False, False), (True, False), (False, True)]
    found = [outdating(changes, a_test_failed=failed, is_last_pass=last) for failed, last in passes]
    assert found == [["file"] if each else [] for each in repeats]
