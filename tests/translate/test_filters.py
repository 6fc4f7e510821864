import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmill_workers.sentences import sentence_spans
from corpusmill_workers.translate.filters import Original
from corpusmill_workers.translate.numbers import same_numbers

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
        ("Write to müller@example.org.", "Schreib an möller@example.org.", "changed_url"),
        ("See www.example.org/Köln now.", "Siehe www.example.org/Kölle jetzt.", "changed_url"),
        (f"See {URL} for hours.", f"请看{URL}上的时间。", None),
        ("She drew a 🦉 today.", "Sie hat heute gezeichnet.", "lost_characters"),
    ],
)
def test_a_pairs_fault(line, translation, fault):
    assert Original(line).fault_in(translation) == fault


@pytest.mark.parametrize(
    ("line", "language", "same", "changed"),
    [
        ("Come at 2 p.m. today.", "de", "Komm heute um 14 Uhr.", "Komm heute um 15 Uhr."),
        ("Come at 2 a.m. today.", "de", "Komm heute um 2.00 Uhr.", "Komm heute um 14 Uhr."),
        ("Come at 9:30pm today.", "fr", "Viens à 21 h 30.", "Viens à 21 h 15."),
        ("Open from 2 to 4 pm.", "de", "Von 14 bis 16 Uhr offen.", "Von 13 bis 16 Uhr offen."),
        ("We eat at noon.", "de", "Wir essen um 12.00 Uhr.", "Wir essen um 12.30 Uhr."),
        ("It has twenty-one legs.", "de", "Es hat 21 Beine.", "Es hat 20 Beine."),
        ("It has 80 legs.", "fr", "Il a quatre-vingts pattes.", "Il a quatre pattes."),
        ("A 12-year-old won.", "de", "Ein Zwölfjähriger gewann.", "Ein Elfjähriger gewann."),
        ("We owe two million.", "de", "Wir schulden 2 Mio.", "Wir schulden 2 Milliarden."),
        ("We owe 3 million.", "zh", "我们欠300万。", "我们欠30万。"),
        ("We owe 2 billion.", "de", "Wir schulden 2 Milliarden.", "Wir schulden 2 Millionen."),
        ("We owe 2.5bn now.", "de", "Wir schulden 2,5 Mrd.", "Wir schulden 2,5 Billionen."),
        ("We owe two billion.", "fr", "On doit deux milliards.", "On doit deux millions."),
        ("We owe 2 billion.", "es", "Debemos 2 mil millones.", "Debemos 2 billones."),
        ("We owe 3 million.", "zh", "我们欠3百万。", "我们欠3万。"),
        ("It weighs 0.125 kg.", "de", "Es wiegt 0,125 kg.", "Es wiegt 125 kg."),
        ("We owe 30 thousand.", "de", "Wir schulden 30 000.", "Wir schulden 3 000."),
        ("It was the 1990s.", "de", "Es waren die 90er.", "Es waren die 80er."),
        ("In the 19th century.", "fr", "Au XIXe siècle.", "Au XXe siècle."),
        ("It has 46 square metres.", "de", "Es hat 46 m2.", "Es hat 462 m."),
        ("180 came in 2011.", "de", "Es kamen 2011 180.", "Es kamen 2011 18."),
        ("Take bus 1 home.", "fr", "Prenez le bus 1.", "Prenez un bus."),
        ("I saw two cats.", "de", "Ich sah 2 Katzen.", "Ich sah zwei 2 Katzen."),
    ],
)
def test_a_number_may_be_written_another_way_but_not_changed(line, language, same, changed):
    original = Original(line, ("en", language))
    assert [original.fault_in(each) for each in (same, changed)] == [None, "changed_number"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"0129 .,:-h٤²", " pm", " one", " Million", "İ", "xx", "s"])))
def test_a_number_that_is_added_is_always_found(pieces):
    line = "".join(pieces)
    assert not same_numbers(line, f"{line} und 777", ("de", "de"))


@settings(derandomize=True, deadline=None)
@given(st.text("aB1 .!?\"'(\n\t。🦉\u2028"), st.sampled_from(["en", "zh", "de", "tlh"]))
def test_splitting_into_sentences_loses_nothing(text, language):
    pieces = [text[start:end] for start, end in sentence_spans(text, language)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
