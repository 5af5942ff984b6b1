import sys
from pathlib import Path

import pytest

from support.host import Host


@pytest.fixture(scope="session")
def toy_command():
    return [sys.executable, str(Path(__file__).with_name("toy_server.py"))]


@pytest.fixture
def toy(serve, toy_command):
    return lambda **options: serve(command=toy_command, **options)


@pytest.fixture(scope="module")
def shared_toy(toy_command):
    with Host(command=toy_command) as host:
        yield host
