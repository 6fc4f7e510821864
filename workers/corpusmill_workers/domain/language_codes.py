"""The code under which spaCy and simplemma file a language."""

from corpusmill_workers.languages import primary

# Most are NLLB's, which names a language's standard variety.
FILED_UNDER = {"no": "nb", "fil": "tl", "als": "sq", "arb": "ar", "azj": "az", "ekk": "et"}
FILED_UNDER |= {"lvs": "lv", "npi": "ne", "pes": "fa", "swh": "sw", "zsm": "ms"}


def filed_under(language: str) -> str:
    return FILED_UNDER.get(primary(language), primary(language))
