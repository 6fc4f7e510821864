import openpyxl
import pytest

from corpusmill.terms.reading import read_entries
from corpusmill_workers.errors import InputError

TERMS, NOTES = [["en", "fr"], ["fever", "fièvre"]], [["Checked in May"]]


def read(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return read_entries(str(path), ("en", "fr"), (None, None), "utf-8")


def test_the_one_sheet_with_the_terms_is_read(tmp_path):
    path = tmp_path / "terms.xlsx"
    assert read(path, NOTES, TERMS) == read(path, TERMS, NOTES) == [("fever", "fièvre")]
    with pytest.raises(InputError, match="2 sheets have terms"):
        read(path, TERMS, TERMS)
    with pytest.raises(InputError, match=r"terms\.xlsx, line 1: no column 'en'"):
        read(path, NOTES)
