"""MRDA's tags mapped onto the 16 acts. docs/corpora.md gives the reasons."""

from .wording import Acts, Wording, as_label

_MINOR = {"stall", "backchannel", "fragment"}
_SOCIAL = {"fa": "apology", "ft": "thanks", "fw": "thanks"}


def label_mrda(tag: str, parts: list[str], text: str) -> str | Acts | None:
    """Label an utterance. A `|` joins two acts in its tag, and divides its text into `parts`."""
    wording = Wording(text)
    tags = tag.split("|")
    if not text:
        return "fragment"
    if social := wording.social_formula():
        return as_label(social)
    if len(tags) == 1 or len(tags) != len(parts):
        return as_label(_acts(tags[-1], wording))
    units = [_acts(unit, Wording(part)) for unit, part in zip(tags, parts, strict=True)]
    # In "Okay, when is it?" the question is what counts.
    main = [acts for acts in units if acts and acts[0] not in _MINOR] or units
    if main[-1][:1] == ("yes-no-question",) and "^f" not in tags[-1]:
        main = main[-1:]
    return as_label(sum(reversed(main), ()))


def _acts(tag: str, wording: Wording) -> Acts:
    # What follows a colon is the tag of quoted speech.
    tag, _, disruption = tag.partition(":")[0].partition(".")
    general, *specific = tag.split("^")
    if general in ("fg", "fh", "h"):
        return wording.as_stall()
    if general == "b":
        return wording.as_backchannel()
    if general.startswith("%"):
        return wording.as_fragment()
    if general == "s":
        acts = _statement(set(specific), wording)
    elif general.startswith("q"):
        acts = _question(general, set(specific), wording)
    else:
        return ()
    return _broken_off(acts, wording) if disruption.startswith("%-") else acts


def _broken_off(acts: Acts, wording: Wording) -> Acts:
    """The more was said before the break, the clearer its purpose."""
    if wording.length <= 4:
        return wording.as_fragment() if acts[0] == "statement" else ("fragment", *acts)
    return (*acts, "fragment") if wording.length <= 9 else acts


def _question(general: str, specific: set[str], wording: Wording) -> Acts:
    if "cc" in specific:
        return ("commitment",)
    if specific & {"co", "cs"}:
        return wording.as_proposal(unmarked=("suggestion", "request"))
    if "bh" in specific:
        return ("backchannel", "yes-no-question", "assessment")
    if general == "qw":
        return ("open-question",)
    if general == "qr":
        # "Is it ready, or?" has no second choice.
        return ("yes-no-question",) if wording.core.endswith(" or ") else ("open-question",)
    if general == "qrr" or (general == "qy" and "br" in specific):
        return ("open-question", "yes-no-question")
    if general == "qy":
        return wording.as_question() if wording.requests else ("yes-no-question",)
    return wording.as_question()


def _statement(specific: set[str], wording: Wording) -> Acts:
    if social := tuple(act for tag, act in _SOCIAL.items() if tag in specific):
        return social if wording.social_mentions() else (*social, *wording.as_statement())
    if wording.only_fillers:
        return ("stall",)
    if "cc" in specific:
        return wording.as_offer()
    if "co" in specific:
        acts = wording.as_proposal(unmarked=("request", "suggestion", "statement"))
        return ("request",) if acts == ("request", "suggestion") else acts
    if "cs" in specific:
        return wording.as_proposal(unmarked=("suggestion", "statement"))
    if "ar" in specific:
        return ("disagreement",)
    if "aa" in specific:
        if wording.only_no:
            return wording.as_answer("agreement")
        return ("agreement", "assessment") if wording.evaluates else ("agreement",)
    if specific & {"ba", "by", "fe"}:
        if "bk" in specific or wording.only_yes:
            return ("assessment", *wording.as_backchannel())
        return ("assessment",) if wording.length <= 7 else ("assessment", "statement")
    if specific & {"arp", "nd", "ng"}:
        return wording.as_answer("disagreement")
    if specific & {"aap", "am", "na"}:
        return wording.as_answer("agreement")
    if "bk" in specific:
        return wording.as_backchannel()
    if "br" in specific:
        return ("open-question", "request", "statement")
    if "bu" in specific:
        return ("statement", "yes-no-question")
    return wording.as_statement()
