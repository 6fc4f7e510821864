import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill.translation.filters import Original
from corpusmill_workers.sentences import sentence_spans

URL = "https://example.org/green-house?day=monday"


@pytest.mark.parametrize(
    ("line", "translation", "fault"),
    [
        ("It rains.", "Es regnet.", None),
        ("It rains.", " . ", "empty"),
        ("It rains.", "it rains", "copy"),
        ("seldom", "selten, selten", "loop"),
        ("We like it very much here today.", "Wir mögen es sehr, sehr, sehr, sehr hier.", "loop"),
        ("No, never, never, never again.", "Nein, niemals, niemals, niemals wieder.", None),
        ("We like the weather here very much.", "我们很喜欢很喜欢很喜欢这里的天气。", "loop"),
        ("We like the weather here very much.", "我们很喜欢这里的天气。", None),
        ("The oven is broken and so dinner will be late tonight.", "Der Ofen.", "length_ratio"),
        ("388417 bolts and 20,095 nuts", "20 095 Muttern und 388.417 Bolzen", None),
        ("388417 bolts and 20,095 nuts", "388471 Bolzen und 20.095 Muttern", "changed_number"),
        ("It costs 1.5 million.", "Es kostet 1,5 Millionen.", None),
        ("It costs 1.5 million.", "Es kostet 15 Millionen.", "changed_number"),
        ("It costs 1000000000 euros.", "Es kostet 1 000 000 000 Euro.", None),
        ("Room 42 is free.", "الغرفة ٤٢ شاغرة.", None),
        (f"See {URL}.", f"Siehe ({URL}) dort", None),
        (f"See {URL}.", f"Siehe {URL.replace('monday', 'Montag')}.", "changed_url"),
        ("Write to help@example.org.", "Schreib an hilfe@example.org.", "changed_url"),
        ("She drew a 🦉 today.", "Sie hat heute gezeichnet.", "lost_characters"),
    ],
)
def test_a_pairs_fault(line, translation, fault):
    assert Original(line).fault_in(translation) == fault


@settings(derandomize=True, deadline=None)
@given(st.text("aB1 .!?\"'(\n\t。🦉\u2028"), st.sampled_from(["en", "zh", "de", "tlh"]))
def test_splitting_into_sentences_loses_nothing(text, language):
    pieces = [text[start:end] for start, end in sentence_spans(text, language)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
