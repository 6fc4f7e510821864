"""A trained corrector on the test sets, on clean text and on inputs that break correctors."""

import tempfile

import corpusmill
from benchmarks.common import parser, read_lines

TEST_SETS = {
    "en": {"CoNLL-2014": "gec_en/conll14.test", "CWEB-G": "gec_en/cweb-G.test"},
    "zh": {"NLPCC-2018": "gec_zh/nlpcc18.test"},
}
HARD_INPUTS = {
    "She bought three lemon.": "She bought three lemons.",
    "Dr Okonjo lists inbound referrals at https://example.org/teh-list.": None,
    "He walk to work. " * 40 + "They was late.": "He walks to work. " * 40 + "They were late.",
    "  Dear {name},\tyour order  have shipped.": "  Dear {name},\tyour order  has shipped.",
    "Ms Şimşek drew a 🦉 beside 鸽.": None,
    "The depot holds 388417 bolts and 20,095 nuts.": None,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--model", required=True)
    arguments.add_argument("--lang", choices=TEST_SETS, default="en")
    arguments.add_argument("--min-confidence", type=float)
    arguments.add_argument("--no-critic", dest="critic", action="store_false")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as store:

        def correct(lines):
            chosen = {"model": options.model, "lang": options.lang, "critic": options.critic}
            job = corpusmill.correct(lines, store=store, **chosen)
            return [row["corrected"] for row in job.rows(min_confidence=options.min_confidence)]

        def unchanged(lines, output):
            return f"{100 * sum(map(str.__eq__, lines, output)) / len(lines):.1f}% unchanged"

        for name, stem in TEST_SETS[options.lang].items():
            lines = read_lines(options.data / f"{stem}.src")
            output = correct(lines)
            print(f"{name}: {unchanged(lines, output)}")
            for realign in (False, True) if options.lang == "en" else (True,):
                print(
                    " ",
                    corpusmill.evaluate_gec(output, options.data / f"{stem}.m2", realign=realign),
                )
        if options.lang == "en":
            lines = read_lines(options.data / "wmt/newstest2014.en")
            print(f"newstest2014.en: {unchanged(lines, correct(lines))}")
            for (line, right), output in zip(
                HARD_INPUTS.items(), correct([*HARD_INPUTS]), strict=True
            ):
                print("right" if output == (right or line) else "WRONG", repr(output[-70:]))


if __name__ == "__main__":
    main()
