"""Formats amounts with Babel and reads them back. benchmarks/numbers_in_locales.py does so in every locale."""

import random
import subprocess
import sys

import pytest
from babel.localedata import locale_identifiers

from scrapeline.extract.results import InvalidValue
from tests.extract.values.number_formats import read, sample, trials

# Each writes something in a way of its own: scales, marks, signs or brackets.
UNUSUAL = "ar_EG bn de_CH en_GB en_IN es es_MX fa fr_CA fy he id it ja ko luy my nl pl sw th tok tr vi zh"
LOCALES = [*UNUSUAL.split(), *random.Random(1).sample(sorted(locale_identifiers()), 15)]


@pytest.mark.slow
def test_nothing_that_babel_writes_is_misread_and_little_is_refused():
    results = [(name, *trial) for name in LOCALES for trial in trials(name, random.Random(name), 6)]
    assert [result for result in results if result[-1] == "wrong"] == []
    assert sum(result[-1] == "right" for result in results) > 0.97 * len(results)


@pytest.mark.parametrize("field_locale", [None, "en_US"])
def test_no_languages_scale_word_is_dropped(field_locale):
    """This fails if an upgrade of Babel brings new words. Run scripts/number-words."""
    chance, refused = random.Random(2), 0
    for name in LOCALES:
        for text, value in (sample(name, "long", chance) for _ in range(10)):
            if abs(value) < 10**6 or any(mark in text for mark in ".,٫"):
                continue
            try:
                assert abs(read("decimal", field_locale, text)) >= 10**6 or text[-1].isupper(), (name, text)
            except InvalidValue:
                refused += 1
    assert refused > 50


def test_a_field_without_a_locale_does_not_load_babel():
    program = (
        "import sys; from scrapeline.extract.values.numbers.reader import parse_int;"
        "print(parse_int('In stock (22 available)'), 'babel' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "22 False\n"
