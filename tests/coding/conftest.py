import csv
import random

import pytest

TEACHER = {"what is it ?": "Question", "thanks again": "Praise"}
STUDENT = {"it is red": "Answer", "no no no": "Refusal"}


@pytest.fixture(scope="session")
def lessons(tmp_path_factory):
    """Six lessons by three tutors, whose codes follow from the words."""
    folder = tmp_path_factory.mktemp("lessons")
    draw = random.Random(0)
    for number in range(6):
        with (folder / f"lesson{number}.csv").open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["Speaker", "Sentence", "Teacher Tag", "Student Tag", "Tutor", "fold"])
            for _ in range(12):
                text, act = draw.choice([*TEACHER.items(), *STUDENT.items()])
                cells = ["T", text, act, ""] if text in TEACHER else ["Ana", text, "", act]
                rows.writerow([*cells, f"tutor {number % 3}", "mine"])
    return folder


@pytest.fixture(scope="session")
def roles():
    return {"roles": {"teacher": ["T"]}, "other_speakers": "student"}
