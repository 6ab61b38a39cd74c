"""The 16 acts of the bundled model."""

from typing import NamedTuple


class Act(NamedTuple):
    description: str
    examples: tuple[str, ...]


ACTS: dict[str, Act] = {
    "statement": Act(
        "Gives information, an opinion, an explanation or an informative answer.",
        ("The build failed last night.", "I think it's the cache.", "I don't know."),
    ),
    "assessment": Act(
        "Evaluates or reacts to what was said or is at hand.",
        ("That's great.", "Good point.", "Oh no, that's awful."),
    ),
    "yes-no-question": Act(
        "Seeks a yes or a no, also in the form of a statement or a tag.",
        ("Did it arrive?", "You sent it, right?", "Any questions?"),
    ),
    "open-question": Act(
        "Asks who, what, when, where, why, how, or which of several.",
        ("When is it due?", "Tea or coffee?", "Sorry, what?"),
    ),
    "request": Act(
        "Asks or tells the listener to do something, whatever the grammar.",
        ("Can you reset it?", "Send me the link.", "I'd like a refund, please."),
    ),
    "suggestion": Act(
        "Proposes or advises a course of action, often a joint one.",
        ("Let's start.", "We could ship on Friday.", "Why don't you try restarting?"),
    ),
    "commitment": Act(
        "Offers or promises that the speaker will do something.",
        ("I'll send it tonight.", "Let me check that for you.", "Shall I book it?"),
    ),
    "agreement": Act(
        "Says yes: accepts, confirms, or answers yes.",
        ("Yes, it did.", "Exactly.", "Sounds good."),
    ),
    "disagreement": Act(
        "Says no: rejects, refuses, corrects, or answers no.",
        ("No.", "I don't think so.", "That's not right."),
    ),
    "backchannel": Act(
        "Shows that one is listening or has understood, without taking a position.",
        ("Mm-hm.", "I see.", "Got it."),
    ),
    "thanks": Act(
        "Thanks, or answers thanks.",
        ("Thanks a lot.", "I appreciate it.", "You're welcome."),
    ),
    "apology": Act(
        "Apologises or excuses oneself.",
        ("Sorry about that.", "Excuse me.", "My mistake."),
    ),
    "greeting": Act(
        "Opens contact: a hello, a welcome or an introduction.",
        ("Hi everyone.", "Good morning.", "Nice to meet you."),
    ),
    "closing": Act(
        "Ends contact.",
        ("Bye.", "See you next week.", "That's all for today."),
    ),
    "stall": Act(
        "Takes or holds the floor without saying anything yet.",
        ("Um,", "Okay, so", "Let me think."),
    ),
    "fragment": Act(
        "Breaks off before its purpose is clear, or has no words.",
        ("I was going to", "But the, the", "[inaudible]"),
    ),
}
