import pytest

from tests.extract.values.specs import typed


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("2024-03-14", ""),
        ("2024-03-14T23:30:00-05:00", ""),
        ("20240314", ""),
        ("2024/3/14", ""),
        ("14.03.2024", ""),
        ("14. 3. 2024", ""),
        ("3/14/2024 9:00", ""),
        ("Posted on Thursday, March 14th, 2024 by Ann", ""),
        ("14-Mar-2024", ""),
        ("14 de março de 2024", ""),
        ("14. März 2024", ""),
        ("14 марта 2024 г.", ""),
        ("2024年3月14日", ""),
        ("1710417600", ""),
        ("14/03/24", 'locale = "pt-BR"'),
        ("24/03/14", 'locale = "ja"'),
        ("03|14|24", 'format = ["%Y", "%m|%d|%y"]'),
        ("2024 mars 14", 'format = "%Y %B %d", locale = "fr"'),
    ],
)
def test_dates_in_any_spelling(value, text, options):
    assert value(f"<h1>{text}</h1>", typed("date", options)) == "2024-03-14"


@pytest.mark.parametrize(("locale", "expected"), [("en-US", "2024-01-02"), ("en-GB", "2024-02-01")])
def test_a_locale_settles_the_order_of_a_date(value, locale, expected):
    assert value("<h1>01/02/2024</h1>", typed("date", f'locale = "{locale}"')) == expected


def test_english_alone_does_not_settle_the_order(problem):
    assert "ambiguous" in problem("<h1>01/02/2024</h1>", typed("date", 'locale = "en"'))


def test_a_format_is_strict(problem):
    assert "%d/%m/%Y" in problem("<h1>2024-03-14</h1>", typed("date", 'format = "%d/%m/%Y"'))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-07-14 09:30", "2024-07-14T09:30:00+02:00"),
        ("2024-01-14T09:30:00Z", "2024-01-14T09:30:00+00:00"),
        ("14/01/2024 à 9h30", "2024-01-14T09:30:00+01:00"),
        ("Jan 14, 2024 at 12:05 a.m.", "2024-01-14T00:05:00+01:00"),
        ("9pm, 14 January 2024", "2024-01-14T21:00:00+01:00"),
        ("Sun, 14 Jan 2024 09:30:15 -0500", "2024-01-14T09:30:15-05:00"),
        ("Jan 14, 2024 09:30 -05:00", "2024-01-14T09:30:00-05:00"),
        ("Jan 14, 2024 9:30 AM PST", "2024-01-14T09:30:00-08:00"),
        ("14 Jan 2024 09:30 GMT+5:30", "2024-01-14T09:30:00+05:30"),
        ("2024年1月14日 午後3時05分", "2024-01-14T15:05:00+01:00"),
        ("14 janvier 2024 09:30", "2024-01-14T09:30:00+01:00"),
        ("1705221000000", "2024-01-14T09:30:00+01:00"),
    ],
)
def test_a_time_is_in_its_own_zone_or_else_the_targets(value, text, expected):
    assert value(f"<h1>{text}</h1>", typed("datetime"), top='timezone = "Europe/Paris"') == expected


def test_a_relative_date_counts_from_the_fetch_in_the_targets_zone(value):
    assert value("<h1>2 days ago</h1>", typed("date")) == "2030-12-29"
    assert value("<h1>2 days ago</h1>", typed("date"), top='timezone = "Asia/Tokyo"') == "2030-12-30"


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("29/02/2567", "th", "2024-02-29T00:00:00+00:00"),
        ("14 มีนาคม พ.ศ. 2567", "th", "2024-03-14T00:00:00+00:00"),
        ("2024-03-14T10:00:00.2500Z", "th", "2024-03-14T10:00:00.250000+00:00"),
        ("Publié le 14 mars 2024 à 15h30", "fr", "2024-03-14T15:30:00+00:00"),
        ("Veröffentlicht am 14. März 2024", "de", "2024-03-14T00:00:00+00:00"),
        ("July 4, 2024 at 3 p.m. ET", "en", "2024-07-04T15:00:00-04:00"),
        ("/Date(1710410400000+0100)/", "en", "2024-03-14T10:00:00+00:00"),
    ],
)
def test_a_moment_is_read_in_its_own_calendar_zone_and_wording(value, text, locale, expected):
    assert value(f"<h1>{text}</h1>", typed("datetime", f'locale = "{locale}"')) == expected


@pytest.mark.parametrize(
    ("text", "locale", "cause"),
    [
        ("14/03/2567", "en-GB", "Buddhist"),
        ("۱۴۰۲/۱۲/۲۴", "fa", "Hijri"),
        ("Du 3 au 5 mars 2024", "fr", "several dates"),
    ],
)
def test_another_calendars_year_or_a_span_of_days_is_not_taken_for_a_day(problem, text, locale, cause):
    assert cause in problem(f"<h1>{text}</h1>", typed("date", f'locale = "{locale}"'))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("date", "01/02/2024", "2024-01-02 or 2024-02-01; set format or locale"),
        ("date", "01 02 2024", "ambiguous"),
        ("date", "25/12/24", "ambiguous"),
        ("date", "2023-02-30", "not a day"),
        ("date", "March 2024", "not a date"),
        ("date", "March 3", "not a date"),
        ("date", "2024-01-05 to 2024-01-09", "several dates"),
        ("date", "3-5 March 2024", "several dates"),
        ("date", "3-5 mars 2024", "several dates"),
        ("datetime", "2024-01-05 25:00", "not a time"),
        ("datetime", "5 Jan 2024, 10:00-12:00", "several times"),
        ("datetime", "5 Jan 2024 10:00 IST", "several time zones"),
    ],
)
def test_an_unclear_date_is_a_named_problem(problem, kind, text, cause):
    assert cause in problem(f"<h1>{text}</h1>", typed(kind))
