import sys
from pathlib import Path

import pytest


@pytest.fixture
def toy_command():
    return [sys.executable, str(Path(__file__).with_name("toy_server.py"))]


@pytest.fixture
def toy(serve, toy_command):
    return lambda **options: serve(command=toy_command, **options)
