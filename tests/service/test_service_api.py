import asyncio
import json
import logging
import socket
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.specs.openapi.checks import positive_data_acceptance
from starlette.exceptions import HTTPException
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync import client

from spacy_turnda import Conversation, LiveConversation, Tagger, Utterance, make_docs
from spacy_turnda.cli.app import main
from spacy_turnda.service import app, batching, uploads

TEXTS = ["yeah", "no", "did it arrive?", "it is red, right?", "okay thanks"]
http = httpx2.Client(trust_env=False, timeout=30, headers={"Connection": "close"})


def talk(length=4, step=1):
    return [{"speaker": f"S{n % 3}", "text": TEXTS[n * step % 5]} for n in range(length)]


def label(address, said=None, **options):
    return http.post(f"http://{address}/label", json={"utterances": said or talk()}, **options)


def connect(address, query="", **options):
    return client.connect(f"ws://{address}/live{query}", proxy=None, **options)


def say(socket, message):
    socket.send(message if isinstance(message, str) else json.dumps(message))
    return json.loads(socket.recv(30))


def expected(docs):
    return [
        {
            "index": doc._.utterance_index,
            "act": doc._.dialogue_act,
            "confidence": pytest.approx(max(doc._.dialogue_act_scores.values()), abs=1e-4),
        }
        for doc in docs
    ]


def test_sixteen_clients_get_the_labels_of_nlp_pipe(serve, served_nlp):
    address, talks = serve(), [talk(3 + n, n) for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda said: label(address, said).json(), talks))
    for said, answer in zip(talks, answers, strict=True):
        docs = make_docs(served_nlp, [(u["speaker"], u["text"]) for u in said])
        assert answer == {"utterances": expected(served_nlp.pipe(docs))}


def test_requests_share_a_batch_and_pass_a_huge_one(served_nlp, monkeypatch):
    batches, release = [], threading.Event()

    def label_conversations(tagger, conversations):
        batches.append([conversation.id for conversation in conversations])
        return [release.wait(30)] if "huge" in batches[-1] else []

    async def requests():
        send = batching.Batcher(served_nlp.get_pipe("turn_dialogue_act").tagger).label
        huge = asyncio.create_task(send([Conversation("huge", [Utterance("no")] * 50_000)]))
        await asyncio.gather(*(send([Conversation(name, [Utterance("no")])]) for name in "abc"))
        assert not huge.done()
        with pytest.raises(HTTPException, match="503"):
            await send([Conversation("another", [Utterance("no")] * 50_000)])
        release.set()
        await huge

    monkeypatch.setattr(Tagger, "label", label_conversations)
    monkeypatch.setattr(batching, "LARGE_HELD", 1)
    asyncio.run(requests())
    assert sorted(batches) == [["a", "b", "c"], ["huge"]]


def test_an_error_reaches_only_its_own_request(served_nlp, monkeypatch):
    real_label = Tagger.label

    def checked(conversations):
        for conversation in conversations:
            if conversation.id != "good":
                raise ValueError(conversation.id)
            yield conversation

    async def requests():
        send = batching.Batcher(served_nlp.get_pipe("turn_dialogue_act").tagger).label
        return await asyncio.gather(*(send([one]) for one in talks), return_exceptions=True)

    talks = [Conversation(name, [Utterance("no")]) for name in ("mine", "good", "yours")]
    monkeypatch.setattr(Tagger, "label", lambda tagger, talks: real_label(tagger, checked(talks)))
    assert list(map(str, asyncio.run(requests()))) == ["mine", "None", "yours"]
    assert talks[1].utterances[0].predicted_act


def test_uploads_leave_threads_for_live_answers(serve, monkeypatch):
    release, started = threading.Event(), threading.Semaphore(0)

    def read_slowly(content, name):
        started.release()
        release.wait(30)
        return uploads.read_upload(content, name)

    monkeypatch.setattr(app, "read_upload", read_slowly)
    address = serve()
    with ThreadPoolExecutor(4) as pool, connect(address) as socket:
        url = f"http://{address}/report"
        posts = [pool.submit(http.post, url, content="Al: no") for _ in range(4)]
        assert all(started.acquire(timeout=30) for _ in range(app.REPORT_THREADS))
        assert say(socket, {"text": "no"})["act"]
        assert not started.acquire(timeout=0.2)
        release.set()
        assert [post.result().status_code for post in posts] == [200] * 4


def test_live_labels_and_revisions(serve, served_nlp):
    live = LiveConversation(served_nlp)
    with connect(serve()) as socket:
        for said in talk():
            assert [say(socket, said)] == expected([live.add(**said)])
        assert "Send JSON" in say(socket, "hello")["detail"]
        assert say(socket, {"txt": "hello"}) == {"detail": "text: Field required"}
        live.add("Ana", "half \ud83d")
        answer = say(socket, {"speaker": "Ana", "text": "half \ud83d", "revise": 2})
        assert answer["revised"] == expected(live.revise(3)[:2])


def test_stored_roles_apply(serve, make_pipeline):
    coded = [
        Utterance("so", role="teacher", act="ask"),
        Utterance("no", role="student", act="tell"),
    ]
    address = serve(nlp=make_pipeline([coded]))
    said = [{"speaker": name, "text": "so"} for name in ["Student 1", "Teacher", "Student 2"]]
    acts = [answer["act"] for answer in label(address, said).json()["utterances"]]
    with connect(address) as socket:
        assert acts == [say(socket, u)["act"] for u in said] == ["tell", "ask", "tell"]


@pytest.mark.parametrize(
    "body, status",
    [
        (rb'{"utterances": [{"text": "\ud83d\u0000", "speaker": 3, "role": "\udc00"}]}', 200),
        (b'{"utterances": []}', 200),
        (rb'{"utterances": [{"text": "a", "\ud83d": 1}]}', 422),
        (b'{"utterances": [{"text": "a", "start": NaN}]}', 422),
        (b"{", 422),
        (b"[" * 100_000, 400),
    ],
    ids=range(6),
)
def test_odd_bodies(serve, body, status):
    headers = {"Content-Type": "application/json"}
    assert http.post(f"http://{serve()}/label", content=body, headers=headers).status_code == status


def test_the_token(serve):
    address, right = serve(token="s3cret"), {"Authorization": "Bearer s3cret"}
    assert http.get(f"http://{address}/health").json() == {"status": "ok"}
    tries = [{}, {"Authorization": "Bearer wrong"}, right]
    assert [label(address, headers=headers).status_code for headers in tries] == [401, 401, 200]
    with pytest.raises(InvalidStatus, match="401"), connect(address, "?token=é"):
        pass
    for options in [{"query": "?token=s3cret"}, {"additional_headers": right}]:
        with connect(address, **options) as socket:
            assert say(socket, talk()[0])["index"] == 0


def test_other_sites_cannot_use_a_local_service(serve):
    address = serve()
    for header in [{"Origin": "https://site.test"}, {"Origin": "null"}, {"Host": "site.test"}]:
        assert label(address, headers=header).status_code == 403
    with pytest.raises(InvalidStatus, match="403"), connect(address, origin="https://site.test"):
        pass


def test_another_address_needs_a_token(capsys, monkeypatch):
    monkeypatch.delenv("TURNDA_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(SystemExit, match="1"):
        main(["serve", "--host", "0.0.0.0"])
    assert "TURNDA_TOKEN" in capsys.readouterr().err


def test_size_limits(serve, monkeypatch):
    address = serve(body_megabytes=1)
    assert label(address, [{"text": "a" * 2**20}]).status_code == 413
    assert (
        http.post(f"http://{address}/report", content=iter([b"a" * 2**19] * 3)).status_code == 413
    )
    monkeypatch.setattr(uploads, "MAX_UTTERANCES", 1)
    assert "over 1 utterances" in http.post(f"http://{address}/report", content="A: Hi\nB: Hi").text
    with connect(address) as socket, pytest.raises(ConnectionClosed, match="1009"):
        say(socket, {"text": "a" * 2**16})


def test_connection_limits(serve):
    address = serve(connections=2)
    with connect(address) as first:
        say(first, talk()[0])
        assert label(address).status_code == 200
        with connect(address) as second, pytest.raises(ConnectionClosed, match="limit is 1 live"):
            second.recv(30)
        with socket.create_connection(address.split(":")):
            assert label(address).status_code == 503


def test_silent_clients_are_let_go(serve):
    address = serve(http_idle_seconds=0.3, live_idle_seconds=0.3)
    opening = b"POST /report HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
    for sent in [b"", opening[:9], opening]:
        with socket.create_connection(address.split(":"), 30) as silent:
            silent.sendall(sent)
            assert silent.recv(100) == b""
    with connect(address) as live, pytest.raises(ConnectionClosed, match="Nothing was said"):
        live.recv(30)


def test_a_live_conversation_outlasts_the_http_idle_limit(serve):
    with connect(serve(http_idle_seconds=0.3)) as live, pytest.raises(TimeoutError):
        live.recv(0.6)


def test_nothing_said_is_logged_or_kept(serve, served_nlp, monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    address, said = serve(), [{"speaker": "Zebedee", "text": "Xylophones"}]
    monkeypatch.setattr(logging.getLogger("uvicorn"), "propagate", True)
    assert "Xylophones" in http.post(f"http://{address}/report", content="Al: Xylophones").text
    assert "Xylophones" not in label(address, ["Xylophones"]).text
    with connect(address) as socket:
        say(socket, said[0])
    monkeypatch.setattr(Tagger, "label", lambda tagger, talks: int(talks[0].utterances[0].text))
    assert label(address, said).status_code == 500
    assert "ValueError" in caplog.text
    assert "Xylophones" not in caplog.text
    assert "Xylophones" not in served_nlp.vocab.strings
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", ["/label", "/report", "/acts", "/health"])
def test_schemathesis(serve, path):
    headers = {"Authorization": "Bearer s3cret"}
    schema = schemathesis.openapi.from_url(f"http://{serve(token='s3cret')}/openapi.json")
    # No schema can say which bytes are a transcript.
    excluded = [positive_data_acceptance] if path == "/report" else []
    cases = [schema[path].as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
    @given(strategies.one_of(cases))
    def check(case):
        case.call_and_validate(headers=headers, excluded_checks=excluded)

    check()
