import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest


@pytest.fixture(scope="session")
def served_nlp(tiny_pipeline):
    import spacy

    return spacy.load(tiny_pipeline)


@pytest.fixture
def serve(served_nlp):
    """Starts a real server on loopback, and gives its `host:port`. Keywords are limits."""
    from spacy_turnda.service.app import make_app
    from spacy_turnda.service.limits import Limits
    from spacy_turnda.service.server import make_server

    @contextmanager
    def running(token=None, nlp=served_nlp, **settings):
        limits = Limits(**settings)
        server = make_server(
            make_app(nlp.get_pipe("turn_dialogue_act").tagger, token=token, limits=limits), limits
        )
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            yield f"127.0.0.1:{listener.getsockname()[1]}"
            server.should_exit = True
            thread.join()

    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(running(**options))
