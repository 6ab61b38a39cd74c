"""`turnda serve`"""

import socket
from typing import Annotated

import typer

from ...errors import TurndaError
from ...service.limits import Limits
from ..messages import show_note
from ..options import Device, Model


def serve(
    model: Model = None,
    device: Device = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    token: Annotated[
        str | None, typer.Option(envvar="TURNDA_TOKEN", help="The secret that clients must send.")
    ] = None,
    max_body: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The largest request.")
    ] = Limits.body_megabytes,
    max_connections: Annotated[
        int, typer.Option(min=2, help="Open at once. Half may be live conversations.")
    ] = Limits.connections,
    max_idle: Annotated[
        float, typer.Option(min=1, metavar="SECONDS", help="End a silent live conversation.")
    ] = Limits.live_idle_seconds,
) -> None:
    """Label conversations over HTTP, and live ones over a WebSocket."""
    try:
        from ...service.guard import is_loopback
        from ...service.server import make_server
    except ModuleNotFoundError as error:
        raise TurndaError(f"This needs {error.name}: pip install 'spacy-turnda[serve]'") from None

    if not (token or is_loopback(host)):
        raise TurndaError(f"Others could reach {host!r}. Set TURNDA_TOKEN to a long random secret.")
    if token and not all("!" <= character <= "~" for character in token):
        raise TurndaError("A token can hold only ASCII letters, digits and punctuation.")
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    # A port that is taken fails here, before the model is loaded.
    with socket.create_server((host, port), family=family) as listener:
        from ...conversation import Utterance
        from ...service.app import make_app
        from ...tagger import Tagger

        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        tagger = Tagger.load(model, device)
        # The first client should not wait for the weights.
        tagger.live().add(Utterance("Hello."))
        limits = Limits(
            body_megabytes=max_body, connections=max_connections, live_idle_seconds=max_idle
        )
        app = make_app(tagger, model=model, token=token, limits=limits)
        show_note(f"Serving on http://{name}:{listener.getsockname()[1]} (Ctrl-C stops it)")
        make_server(app, limits).run([listener])
