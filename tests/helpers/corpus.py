"""Real models and images, which are not ours to ship. Tests that need them skip when they are absent."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("RUYI_CORPUS", ROOT.parent / "shared" / "corpus"))


def corpus(relative=""):
    path = CORPUS / relative
    if not path.exists():
        pytest.skip(f"needs {relative} from the test corpus (set RUYI_CORPUS)")
    return path


def corpus_files(pattern):
    """Parameters for a test over every matching file; one skipped case without the corpus."""
    found = [pytest.param(path, id=path.stem) for path in sorted(CORPUS.glob(pattern))]
    return found or [pytest.param(None, marks=pytest.mark.skip(reason=f"needs {pattern} from the test corpus"))]


def published(repository, name):
    """A model that is too large for the corpus, from the Hugging Face hub or its cache."""
    hub = pytest.importorskip("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(repository, name))
    except OSError as error:
        pytest.skip(f"needs {name} of {repository} ({type(error).__name__})")
