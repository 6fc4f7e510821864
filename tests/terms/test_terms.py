import json

import pytest
from openpyxl import Workbook

import corpusmill
from corpusmill_workers.domain.matching import TermMatcher
from corpusmill_workers.errors import InputError, OutputError

TERMS = ["All", "ALL", "kidney", "Kidney stone", "glomerulopathy", "X-linked", "organ", "C++", "-"]
GLOSSARY = {"kidney": ["rein"], "renal failure": ["insuffisance rénale", "IR"], "gout": []}
ROWS = [
    ("kidney", "rein"),
    ("renal failure", "insuffisance rénale"),
    ("renal failure", "IR"),
    ("gout", ""),
]
TBX = """<martif type="TBX"><text><body>
<termEntry><langSet xml:lang="en-GB"><tig><term>kidney</term></tig>
  <tig><term>reins</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote>
  </tig></langSet><langSet xml:lang="fr"><ntig><termGrp><term>rein</term></termGrp></ntig></langSet>
</termEntry>
<termEntry><langSet xml:lang="en"><tig><term>renal <hi>failure</hi></term></tig></langSet>
  <langSet xml:lang="fr"><tig><term>insuffisance rénale</term></tig><tig><term>IR</term></tig>
  </langSet></termEntry>
<termEntry><langSet xml:lang="en"><tig><term>gout</term></tig></langSet></termEntry>
</body></text></martif>"""


@pytest.fixture(scope="module")
def matcher():
    return TermMatcher(TERMS, "en")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("KIDNEY STONES hurt.", ["kidney", "Kidney stone"]),
        ("The kidney, stone cold.", ["kidney"]),
        ("Two glomerulopathies are x linked.", ["glomerulopathy", "X-linked"]),
        ("All of the organic kidneybeans", []),
        ("Children with ALL", ["ALL"]),
        ("Written in C++, not C.", ["C++"]),
    ],
)
def test_terms_match_whole_words_across_case_and_inflection(matcher, text, found):
    assert matcher.find(text) == found
    assert matcher.skipped == ["All", "-"]


def test_other_scripts_match_too():
    found = TermMatcher(["支气管炎", "1918 年流感", "的"], "zh").find(
        "他的急性支气管炎像１９１８年流感。"
    )
    assert found == ["支气管炎", "1918 年流感"]
    assert TermMatcher(["कम"], "xh").find("कमी") == []


@pytest.mark.parametrize(
    ("language", "term", "text"),
    [
        ("hr", "bubreg", "Bolest bubrega"),
        ("no", "nyre", "Begge nyrene"),
        ("lvs_Latn", "slimība", "Divas slimības"),
        ("tr", "ışın", "Işın"),
        ("en", "Botox", "Botox™ works."),
    ],
)
def test_a_term_is_found_by_the_rules_of_its_language(language, term, text):
    assert TermMatcher([term], language).find(text) == [term]


@pytest.mark.parametrize(("language", "word"), [("no", "og"), ("fil", "ang"), ("arb_Arab", "في")])
def test_stop_words_are_found_under_any_code_of_their_language(language, word):
    assert TermMatcher([word], language).skipped == [word]


@pytest.mark.timeout(30)
def test_the_longest_line_takes_linear_time():
    assert TermMatcher(["ox"], "xh").find("ox " * 349_000) == ["ox"]


def test_nested_and_overlapping_terms_have_their_own_places():
    text, terms = "a b1 c1 d1, é c1", ["b1 c1 d1", "c1", "b1 c1", "c1 d1"]
    spans = TermMatcher(terms, "xh").spans(text)
    assert sorted(span.term for span in spans) == sorted([*terms, "c1"])
    assert all(text[span.start : span.end] == span.term for span in spans)


def write_table(path, delimiter, header):
    rows = [["Kidney glossary"], [], header, *ROWS]
    if path.suffix == ".xlsx":
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        path.write_text("\ufeff" + "".join(delimiter.join(row) + "\r\n" for row in rows))


@pytest.mark.parametrize(
    ("name", "delimiter", "header"),
    [
        ("a.tsv", "\t", ["en", "fr"]),
        ("a.csv", ";", ["Term", "Translation"]),
        ("a.csv", ",", ["sourceString", "targetString"]),
        ("a.xlsx", None, ["EN", "FR"]),
        ("a.tbx", None, None),
    ],
)
def test_every_format_gives_the_same_term_base(tmp_path, name, delimiter, header):
    write_table(tmp_path / name, delimiter, header) if header else (tmp_path / name).write_text(TBX)
    assert corpusmill.read_terms(tmp_path / name, lang="en", to_language="fr") == GLOSSARY


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "kidney\trein\n", "--term-column"),
        ("a.txt", "kidney\trein\n", "name it .tsv"),
        ("a.txt", "\n\n", "holds no terms"),
        ("a.tbx", TBX.replace('"en', '"de'), "no entry is in en; it has de, fr"),
        ("a.tbx", TBX[:99], "a.tbx"),
        ("a.xlsx", "not a workbook", "a.xlsx"),
    ],
    ids=range(6),
)
def test_an_unclear_term_base_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        corpusmill.read_terms(tmp_path / name, lang="en")


def test_a_language_code_in_the_data_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("sourceLang,sourceString\nen,gout\n")
    assert corpusmill.read_terms(tmp_path / "a.csv", lang="en") == {"gout": []}


def test_selection_reports_its_coverage(cli, tmp_path):
    (tmp_path / "terms.txt").write_text("All\nkidney\ngout\n")
    lines = "All is well.\n\nBoth kidneys work.\n"
    done = cli(
        "terms", "select", "-", "--terms", "terms.txt", "-o", "o.jsonl", "--json", text=lines
    )
    counts = {"lines": 3, "selected": 1, "terms": 2, "skipped": ["All"], "counts": {"kidney": 1}}
    assert json.loads(done.stdout) == counts
    row = {"line": 3, "text": "Both kidneys work.", "terms": ["kidney"]}
    assert json.loads((tmp_path / "o.jsonl").read_text()) == row


def test_nothing_is_written_when_nothing_matches_or_over_the_term_base(tmp_path):
    (terms := tmp_path / "terms.txt").write_text("gout\n")
    with pytest.raises(InputError, match="None of the 1 terms"):
        corpusmill.select_sentences(["Fine."], tmp_path / "out.txt", terms=terms, lang="en")
    with pytest.raises(OutputError):
        corpusmill.select_sentences(["Gout."], terms, terms=terms, lang="en")
    assert list(tmp_path.iterdir()) == [terms]


def test_a_built_term_base_has_the_domains_phrases_and_reads_back(tmp_path):
    domain = ["Renal failure is in the news.", "The news is of renal failures and of gout."] * 3
    general = ["The news is good for all of the people in the town."] * 6
    terms = corpusmill.build_terms(domain, general, tmp_path / "terms.tsv", lang="en")
    assert terms == ["Renal failure", "gout"]
    assert list(corpusmill.read_terms(tmp_path / "terms.tsv", lang="en")) == terms
