import importlib.util

import pytest

from benchmarks.ultralytics_peer import import_ultralytics


@pytest.fixture(scope="session")
def tasks():
    """Ultralytics' model classes."""
    if not importlib.util.find_spec("ultralytics"):
        pytest.skip("Ultralytics is not installed: it is in the peers extra")
    import_ultralytics()
    return importlib.import_module("ultralytics.nn.tasks")
