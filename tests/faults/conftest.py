import pytest

pytest.register_assert_rewrite("faults")

from faults import sample  # noqa: E402

from support.projects import tree  # noqa: E402


@pytest.fixture(scope="session")
def _built(tmp_path_factory, private_environment):
    root = sample.make(tmp_path_factory.mktemp("sample") / "app")
    return root, tree(root)


@pytest.fixture
def app(_built):
    """The sample project. Tests take turns with one copy, to share its builds."""
    sample.restore(*_built)
    return _built[0]
