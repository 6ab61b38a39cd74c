"""AMI's 15 types mapped onto the 16 acts. docs/corpora.md gives the reasons."""

from .ami import Reply
from .wording import Acts, Wording, as_label


def label_ami(act_type: str | None, text: str, reply: Reply) -> str | Acts | None:
    wording = Wording(text)
    return as_label(wording.social_formula() or _acts(act_type or "", wording, reply))


def _acts(act_type: str, wording: Wording, reply: Reply) -> Acts:
    if act_type.startswith("elicit"):
        if not wording.asks and not wording.core:
            return ("yes-no-question", *wording.as_stall())
        return wording.as_question()
    if wording.only_fillers and act_type not in ("backchannel", "fragment"):
        return ("stall",)
    match act_type:
        case "backchannel":
            return wording.as_backchannel() + (("yes-no-question",) if wording.asks else ())
        case "stall":
            return wording.as_stall()
        case "fragment":
            return wording.as_fragment()
        case "offer":
            return wording.as_offer()
        case "suggest" if not wording.only_yes:
            return wording.as_proposal(unmarked=("suggestion", "statement"))
        case "inform" | "assess" if wording.asks:
            return (*wording.as_question(), "statement")
        case "inform":
            return _inform(wording, reply)
        case "assess":
            return _assess(wording, reply)
        case "comment-about-understanding":
            return wording.as_question() if wording.asks else wording.as_backchannel()
        case "be-positive" | "be-negative":
            return wording.social_mentions() or _aside(wording) or ("statement", "assessment")
        case "other":
            return _aside(wording)
    return ()


def _is_prompted(reply: Reply) -> bool:
    """Whether the first half of the pair was a question or a proposal."""
    return (reply.to or "").startswith(("elicit", "suggest", "offer", "comment"))


def _inform(wording: Wording, reply: Reply) -> Acts:
    if _is_prompted(reply):
        # AMI calls any answer that is given positive, so the words decide which it is.
        if wording.opens_with_no:
            return wording.as_answer("disagreement")
        if wording.opens_with_yes or wording.only_yes:
            return wording.as_answer("agreement")
    if reply.polarity == "negative":
        return wording.as_answer("disagreement")
    return wording.as_statement()


def _assess(wording: Wording, reply: Reply) -> Acts:
    if wording.only_yes:
        if wording.core or _is_prompted(reply):
            return ("agreement",)
        return ("backchannel", "agreement") if wording.only_nods else ("agreement", "backchannel")
    if wording.only_no:
        return wording.as_answer("agreement" if reply.polarity == "positive" else "disagreement")
    opinion = ("assessment",) if wording.evaluates else (*wording.as_statement(), "assessment")
    if reply.polarity == "negative" and reply.to:
        return ("disagreement",) if wording.opens_with_no else ("disagreement", *opinion)
    if reply.polarity == "uncertain":
        return wording.as_statement()
    if reply.to and (wording.opens_with_yes or (_is_prompted(reply) and wording.length <= 5)):
        return (*opinion, "agreement")
    return opinion


def _aside(wording: Wording) -> Acts:
    """Jokes, self-talk and exclamations: only the plainest wording tells what they do."""
    if wording.asks:
        return wording.as_question()
    if wording.evaluates:
        return ("assessment",)
    if wording.requests:
        return ("request",)
    if wording.only_nods:
        return ("backchannel", "stall")
    return ("agreement", "backchannel", "stall") if wording.only_yes else ()
