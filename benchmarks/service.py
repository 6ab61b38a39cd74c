"""16 clients of `turnda serve` on loopback against `nlp.pipe`, for two lengths of conversation."""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

from spacy_turnda import make_docs
from spacy_turnda.corpora.everyday import read_everyday
from spacy_turnda.pipeline.labelling import load_pipeline

CLIENTS = 16


def post_each(address: str, talks: list) -> list[list[str]]:
    connection, acts = HTTPConnection(address), []
    for talk in talks:
        body = json.dumps({"utterances": [{"speaker": u.speaker, "text": u.text} for u in talk]})
        connection.request("POST", "/label", body.encode(), {"Content-Type": "application/json"})
        acts.append([label["act"] for label in json.load(connection.getresponse())["utterances"]])
    return acts


def compare(nlp, address: str, talks: list) -> None:
    shares = [talks[client::CLIENTS] for client in range(CLIENTS)]
    start = time.perf_counter()
    docs = (doc for share in shares for talk in share for doc in make_docs(nlp, talk))
    piped = [doc._.dialogue_act for doc in nlp.pipe(docs)]
    middle = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = list(pool.map(post_each, [address] * CLIENTS, shares))
    pipe, service = len(piped) / (middle - start), len(piped) / (time.perf_counter() - middle)
    served = [act for share in answers for acts in share for act in acts]
    differing = sum(a != b for a, b in zip(piped, served, strict=True))
    print(
        f"{len(talks[0])} utterances a request: nlp.pipe {pipe:,.0f}/s, service {service:,.0f}/s, "
        f"ratio {service / pipe:.2f}; {differing} of {len(piped):,} labels differ"
    )


def main() -> None:
    command = [sys.executable, "-m", "spacy_turnda", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            dialogues = read_everyday(Path(__file__).parents[1] / "assets" / "everyday")["train"]
            said = [utterance for dialogue in dialogues for utterance in dialogue.utterances]
            nlp = load_pipeline(None)
            list(nlp.pipe(make_docs(nlp, said[:100])))
            address = next(m[1] for line in server.stderr if (m := re.search(r"//(\S+)", line)))
            for length in (10, 200):
                compare(nlp, address, [said[n : n + length] for n in range(0, len(said), length)])
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
