"""Self-contained HTML pages. Each is a template that extends `templates/base.html`."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..conversation import Conversation
from ..metrics import NO_ACT
from .palette import act_colours
from .speakers import speaker_figures

_TEMPLATES = Environment(
    loader=PackageLoader("spacy_turnda.report"), autoescape=True, undefined=StrictUndefined
)


def render_page(template: str, **context: Any) -> str:
    """Fill a template of `templates/`. Values are escaped; the base template needs `title`."""
    return _TEMPLATES.get_template(template).render(context)


def render_report(conversations: Iterable[Conversation], model: str | None = None) -> str:
    """The page for labelled conversations. It names files and `model` without their folders."""
    conversations = [c for c in conversations if c.utterances]
    counts = Counter(u.predicted_act or NO_ACT for c in conversations for u in c.utterances)
    colours = act_colours(act for act, _ in counts.most_common())
    act_numbers = {act: number for number, act in enumerate(colours)}
    names = _names(conversations)
    files = {PurePath(c.file or c.id).name for c in conversations}
    return render_page(
        "report.html",
        title=files.pop() if len(files) == 1 else f"{len({c.file for c in conversations}):,} files",
        model=model and PurePath(model).name,
        data={
            "acts": [{"name": act, "colour": colour} for act, colour in colours.items()],
            "conversations": [
                _conversation_data(name, conversation, act_numbers)
                for name, conversation in zip(names, conversations, strict=True)
            ],
        },
    )


def _names(conversations: list[Conversation]) -> list[str]:
    """File names, with the folder or the conversation's id only where it tells two apart."""
    files = Counter(c.file for c in conversations)
    same_name = Counter(PurePath(file or "").name for file in files)
    names = []
    for conversation in conversations:
        path = PurePath(conversation.file or "")
        name = path.name if same_name[path.name] == 1 else "/".join(path.parts[-2:])
        if files[conversation.file] > 1 or not name:
            id_is_enough = len(files) == 1 or conversation.id.startswith(path.stem)
            name = conversation.id if id_is_enough else f"{name}: {conversation.id}"
        names.append(name)
    return names


def _conversation_data(
    name: str, conversation: Conversation, act_numbers: dict[str, int]
) -> dict[str, Any]:
    speakers = speaker_figures(conversation)
    speaker_numbers = {figures.speaker: number for number, figures in enumerate(speakers)}
    return {
        "name": name,
        "speakers": [
            {"name": s.speaker, "turns": s.turns, "words": s.words, "seconds": s.seconds}
            for s in speakers
        ],
        # Lists, not objects, keep the page of a large folder small.
        "utterances": [
            [
                speaker_numbers[u.speaker],
                act_numbers[u.predicted_act or NO_ACT],
                u.confidence and round(u.confidence, 3),
                u.start and round(u.start, 2),
                u.end and round(u.end, 2),
                u.text,
            ]
            for u in conversation.utterances
        ],
    }
