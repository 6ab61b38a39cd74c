"""What an utterance's words show, where a corpus's tag covers several of the 16 acts."""

import re

Acts = tuple[str, ...]

_FILLER = (
    r"u[mh]+-?|e[rh]m?|so|well|and|but|or|like|anyway|now|then|'?cause|because|i mean|you know"
)
_NOD = r"[hm-]+m|uh-?huh|huh|o+h+|a+h+a?|okay|'?kay|right|al(?:l ?)?right|i see|got it"
_YES = r"yeah|yep|yup|yes|yah"
_FIRM_YES = (
    r"exactly|absolutely|definitely|certainly|indeed|sure|of course|correct|true|i agree"
    r"|(?:that's|that is|it's|you're) (?:right|true|correct)|i (?:think|guess) so|sounds good"
)
_NO = r"no|nope|nah|uh-uh|not really|not at all|i don't think so|i disagree"
_WH = r"(?:what|who|whose|where|when|why|how|which)(?:'\w+)?"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|have|has|could|would|should)(?:n't)?"
_LISTENERS = r"(?: (?:all|every\w+|guys|there|again|back|folks|then|very much|a lot|so much))*"


def _start(pattern: str) -> re.Pattern[str]:
    """Words that open an utterance. The ones in `Wording.core` each end in a space."""
    return re.compile(rf"(?:{pattern}) ")


def _anywhere(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'-])(?:{pattern}) ")


def _only(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?:{'|'.join(patterns)}) )*")


_FILLERS = _only(_FILLER)
_NODS = _only(_FILLER, _NOD)
_LEAD = _only(_FILLER, _NOD, _YES)
_AGREEING = _only(_FIRM_YES, _FILLER, _NOD, _YES)
_REFUSING = _only(_NO, _FILLER, _NOD)
_OPENS_YES = re.compile(rf"{_FILLERS.pattern}(?:oh )?(?:{_YES}|{_FIRM_YES}) ")
_OPENS_NO = re.compile(rf"{_FILLERS.pattern}(?:oh )?(?:{_NO}) (?!one |problem |idea |more )")

_SOCIAL = {
    "closing": r"(?:good-?|bye-? ?)?bye|see (?:you|ya)(?: all| guys)?"
    r"(?= $| (?:in|at|for|later|soon|next|after|then|tomorrow) )"
    r"|(?:have a|enjoy your) (?:\w+ )?(?:day|weekend|lunch)"
    r"|(?:the )?meeting(?:'s| is) (?:over|closed|adjourned)|that's (?:it|all) for (?:today|now)",
    "greeting": r"hi|hello|good (?:morning|afternoon|evening)|^morning|(?<!re )welcome"
    r"|(?:nice|good|lovely) to (?:meet|see) you",
    "thanks": r"thanks(?! to)|thank you|cheers|you(?:'re| are) welcome",
    "apology": r"(?:i'm |i am )?sorry|excuse me|pardon me|my (?:bad|mistake|fault)|i apologi[sz]e"
    r"|(?:my )?apologies",
}
_SOCIAL_OPENINGS = {act: _start(pattern) for act, pattern in _SOCIAL.items()}
_SOCIAL_MENTIONS = {act: _anywhere(pattern) for act, pattern in _SOCIAL.items()}
_SOCIAL_ENDING = re.compile(rf"{_LISTENERS}(?: \S+| (?:for|about|to|in) .*)? ")

_THINKING = _start(r"(?:let's|let me|lemme) (?:see|think)(?: (?:here|now|u[mh]))*(?= $)")
_EVALUATION = _anywhere(
    r"good|great|nice|cool|fine|perfect|excellent|brilliant|wonderful|amazing|awesome|fantastic"
    r"|beautiful|lovely|cute|neat|interesting|funny|weird|strange|bad|awful|terrible|horrible"
    r"|ugly|stupid|annoying|impressive|clever|pity|shame|well done|i (?:like|love) (?:it|that)"
    r"|wow|whoa|ooh|oops|whoops|gosh|god|damn|oh (?:no|dear)"
)
_OPEN_QUESTION = _start(rf"(?:(?:in|on|for|to|at|of|by|with) )?{_WH}")
_CLOSED_QUESTION = _start(rf"{_AUXILIARY}|can|can't|will|won't|shall|may|am|any\w*")
_ASKS_AGAIN = _start(r"(?:(?:i'm )?sorry|pardon(?: me)?|excuse me)(?= $)")
_WH_WORD = _anywhere(_WH)
_ALTERNATIVE = _anywhere(r"(?<=.)or (?!not |something |anything |whatever |so |u[mh] )\S+")
_REQUEST = _anywhere(
    r"please|^(?:maybe )?(?:can|could|would|will) (?:you|someone|somebody)"
    r"(?! (?:like|want|say|think|be|prefer|rather|hear|see|imagine|have|agree|need) )"
    r"|^(?:can|could|may) i (?:have|get|see|ask)|if you could|i(?:'d like| want| need) you to"
    r"|^(?:go (?:ahead|on|back|for it)|carry on|(?:hang|hold) on|wait|next slide"
    r"|just a (?:minute|moment|sec\w*)|(?:tell|give|show|send) (?:me|us)|let (?:me|us) know)"
)
_IMPERATIVE = _start(
    r"(?:just |don't )?(?:go|put|take|make|try|use|give|press|click|look|keep|let|get|remember"
    r"|think|write|draw|add|leave|move|turn|check|open|close|save|send|come|be|forget|start|ask)"
)
_JOINT_PROPOSAL = _start(
    r"(?:maybe |perhaps )?(?:let's|let us|why don't (?:we|you)|shall we|how about we"
    r"|i(?: would|'d)? (?:suggest|propose|recommend))"
)
_ADVICE = _anywhere(
    r"(?:we|you)(?: \w+)? (?:could|should|shouldn't|might|ought)|we (?:can|need|have to|must)"
    r"|should we|(?:maybe|perhaps) (?:we|you|just)|let's|(?:how|what) about|what if|why not"
    r"|suggest\w*|propose"
    r"|(?:would|might|could) be (?:\w+ ){0,2}(?:good|nice|better|best|idea)"
)
_PROMISE = _start(
    r"(?:i think |i guess |maybe |first |i )?(?:i'll|i will|i shall|let me(?! know)|shall i"
    r"|i'm (?:just )?(?:gonna|going to)|(?:do you want|would you like) me to)"
)
_ABILITY = _anywhere(r"i'll|i (?:will|can|could)|let me|should i")


class Wording:
    """One utterance's words, and the acts that they allow."""

    def __init__(self, text: str) -> None:
        words = re.findall(r"[\w'-]+", text.lower())
        self.asks = text.endswith("?")
        self._words = "".join(f"{word} " for word in words)
        self.core = self._words[len(_prefix(_LEAD, self._words)) :]
        """The words from the first that is no filler and no "yeah", each followed by a space."""
        self.length = self.core.count(" ")

    @property
    def only_fillers(self) -> bool:
        return bool(_FILLERS.fullmatch(self._words) or _THINKING.match(self.core))

    @property
    def only_nods(self) -> bool:
        """Nothing but "okay", "mm-hmm" and the like."""
        return bool(_NODS.fullmatch(self._words))

    @property
    def only_yes(self) -> bool:
        return bool(_AGREEING.fullmatch(self._words)) and not self.only_fillers

    @property
    def only_no(self) -> bool:
        return bool(_REFUSING.fullmatch(self._words)) and not self.only_nods

    @property
    def opens_with_yes(self) -> bool:
        return bool(_OPENS_YES.match(self._words))

    @property
    def opens_with_no(self) -> bool:
        return bool(_OPENS_NO.match(self._words))

    @property
    def evaluates(self) -> bool:
        return self.length <= 7 and bool(_EVALUATION.search(self._words))

    @property
    def requests(self) -> bool:
        return bool(_REQUEST.search(self.core))

    @property
    def promises(self) -> bool:
        return bool(_PROMISE.match(self.core))

    def social_formula(self) -> Acts:
        """A greeting, closing, thanks or apology that makes up the whole utterance."""
        for act, pattern in _SOCIAL_OPENINGS.items():
            formula = _prefix(pattern, self.core)
            # "Hi, I'm Ana" is a greeting, where "Sorry, it's upstairs" may be no apology.
            brief = act in ("greeting", "closing") and self.length <= 8 and not self.asks
            if formula and (brief or _SOCIAL_ENDING.fullmatch(self.core, len(formula) - 1)):
                # "Sorry?" asks to hear it again.
                return () if self.asks and act == "apology" else (act,)
        return ()

    def social_mentions(self) -> Acts:
        return tuple(act for act, words in _SOCIAL_MENTIONS.items() if words.search(self.core))

    def as_question(self) -> Acts:
        """The acts of an utterance that is known to seek a response."""
        if _JOINT_PROPOSAL.match(self.core):
            return ("suggestion",)
        if self.promises:
            return ("commitment", "yes-no-question")
        if self.requests:
            return ("request",) if "please " in self.core else ("request", "yes-no-question")
        if _OPEN_QUESTION.match(self.core) or _ASKS_AGAIN.match(self.core):
            return ("open-question",)
        either = ("open-question", "yes-no-question")
        if _CLOSED_QUESTION.match(self.core) or self.only_no:
            return either if _ALTERNATIVE.search(self.core) else ("yes-no-question",)
        if _WH_WORD.search(self.core) or _ALTERNATIVE.search(self.core):
            return either if self.asks else (*either, "statement")
        if not self.asks:
            return ("yes-no-question", "statement", "open-question")
        # "The colour?" can ask which, or ask whether.
        return either[::-1] if self.length <= 3 else ("yes-no-question",)

    def as_proposal(self, unmarked: Acts) -> Acts:
        """The acts of an utterance that is known to put an action forward."""
        if _JOINT_PROPOSAL.match(self.core):
            return ("suggestion",)
        if self.requests:
            return ("request",)
        if self.promises:
            return ("commitment", "suggestion")
        if self.asks:
            return ("suggestion", *self.as_question())
        if _IMPERATIVE.match(self.core):
            return ("request", "suggestion")
        return ("suggestion",) if _ADVICE.search(self.core) else unmarked

    def as_offer(self) -> Acts:
        """The acts of an utterance that is known to be about the speaker's own action."""
        if self.only_yes:
            return ("agreement",)
        if self.promises or _ABILITY.search(self.core):
            return ("commitment",)
        others = self.as_question() if self.asks else self.as_proposal(unmarked=("statement",))
        return ("commitment", *others)

    def as_statement(self) -> Acts:
        """The acts of an utterance under a corpus's catch-all tag for giving information."""
        if self.only_fillers:
            return ("stall",)
        if self.only_no:
            return ("disagreement",)
        if self.only_yes:
            return ("agreement",) if self.core else ("agreement", "backchannel")
        if _JOINT_PROPOSAL.match(self.core):
            return ("suggestion",)
        others = {
            "commitment": self.promises,
            "request": self.requests or _IMPERATIVE.match(self.core),
            "suggestion": _ADVICE.search(self.core),
            "assessment": self.evaluates,
            "disagreement": self.opens_with_no,
        }
        others |= {act: words.match(self.core) for act, words in _SOCIAL_OPENINGS.items()}
        return ("statement", *(act for act, shown in others.items() if shown))

    def as_answer(self, act: str) -> Acts:
        """The acts of a reply that is known to amount to `agreement` or to `disagreement`."""
        if self.only_no:
            # "No." can agree with a negative, but it still says no.
            return ("disagreement", act)
        says_so = self.opens_with_yes if act == "agreement" else self.opens_with_no
        if self.only_yes or (says_so and self.length <= 5):
            return (act,)
        return (act, "statement") if says_so or self.length <= 5 else ("statement", act)

    def as_backchannel(self) -> Acts:
        if self.only_fillers:
            return ("stall", "backchannel")
        if self.only_no:
            return ("backchannel", "disagreement", "agreement")
        if self.evaluates:
            return ("assessment", "backchannel")
        if self.only_yes:
            return ("backchannel", "agreement") if self.core else ("backchannel",)
        return ("backchannel", "statement")

    def as_stall(self) -> Acts:
        if self.only_fillers:
            return ("stall",)
        if self.only_no:
            return ("stall", "disagreement")
        return ("stall", "fragment") if self.core else ("stall", "backchannel")

    def as_fragment(self) -> Acts:
        if self.only_fillers and self._words:
            return ("stall", "fragment")
        return ("fragment",) if self.length <= 8 else ("fragment", "statement")


def _prefix(pattern: re.Pattern[str], words: str) -> str:
    match = pattern.match(words)
    return match[0] if match else ""


def as_label(acts: Acts) -> str | Acts | None:
    """Acts in the form of `Utterance.act`."""
    distinct = tuple(dict.fromkeys(acts))
    return distinct[0] if len(distinct) == 1 else distinct or None
