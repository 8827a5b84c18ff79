from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.periods import Period, find_periods, parse_period

# A Wednesday.
DEFAULTS = Defaults(today=date(2024, 5, 15))


def period(start, end):
    return Period(date.fromisoformat(start), date.fromisoformat(end))


@pytest.mark.parametrize(
    ("texts", "start", "end"),
    [
        (
            "March 2024|mar. 2024|2024-03|03/2024|March of this year|MARCH, 2024",
            "2024-03-01",
            "2024-04-01",
        ),
        (
            "Q1 2024|2024 Q1|2024-q1|the first quarter of 2024|last quarter",
            "2024-01-01",
            "2024-04-01",
        ),
        ("H2 2023|second half of last year", "2023-07-01", "2024-01-01"),
        ("2023|last year|the previous year|calendar year 2023", "2023-01-01", "2024-01-01"),
        (
            "29 February 2024|Feb 29th, 2024|29/02/2024|02/29/2024|29.02.2024|2024-02-29",
            "2024-02-29",
            "2024-03-01",
        ),
        ("yesterday|1 day ago", "2024-05-14", "2024-05-15"),
        ("last week", "2024-05-06", "2024-05-13"),
        ("this month", "2024-05-01", "2024-06-01"),
        ("next month", "2024-06-01", "2024-07-01"),
        ("last 30 days|the last thirty days|past 30 days", "2024-04-15", "2024-05-15"),
        ("last 3 months", "2024-02-01", "2024-05-01"),
        ("past 3 months", "2024-02-15", "2024-05-15"),
        ("year to date|YTD|this year so far|since January 2024", "2024-01-01", "2024-05-16"),
        (
            "between January and March 2024|from Jan 2024 to Mar 2024|2024-01-01 to 2024-03-31"
            "|January - March 2024|between 1 January and 31 March 2024",
            "2024-01-01",
            "2024-04-01",
        ),
        ("2022-2023|from 2022 through 2023", "2022-01-01", "2024-01-01"),
    ],
)
def test_a_period_is_half_open(texts, start, end):
    for text in texts.split("|"):
        assert parse_period(text, DEFAULTS) == period(start, end), text


@pytest.mark.parametrize(
    "text",
    [
        *("01/02/2024", "13/01/24", "March", "Q1", "5 March", "30 February 2024", "2024-13-01"),
        *("2024-02-30", "H3 2024", "last 0 days", "last few days", "last 9999 years", "soon"),
        *("November to February 2024", "2024 to 2023", "2023 and 2024", "", "March 2024 or so"),
        *("2024-03-01 12:30", "FY 2024"),
    ],
)
def test_an_unclear_period_is_not_guessed(text):
    assert parse_period(text, DEFAULTS) is None


def test_in_the_last_month_has_two_readings():
    assert [found.period for found in find_periods("sales in the last month", DEFAULTS)] == [None]


def test_the_week_starts_on_the_configured_day():
    defaults = Defaults(today=date(2024, 5, 15), week_start="sunday")
    assert parse_period("last week", defaults) == period("2024-05-05", "2024-05-12")


def test_last_month_at_the_turn_of_a_year_and_from_a_long_month():
    january, march = Defaults(today=date(2024, 1, 31)), Defaults(today=date(2024, 3, 31))
    assert parse_period("last month", january) == period("2023-12-01", "2024-01-01")
    assert parse_period("last month", march) == period("2024-02-01", "2024-03-01")


def test_today_is_that_of_the_time_zone():
    zones = "Pacific/Kiritimati", "Etc/GMT+12"
    before = datetime.now(UTC)
    east, west = (parse_period("today", Defaults(time_zone=zone)).start for zone in zones)
    assert east > west
    assert east - before.astimezone(ZoneInfo(zones[0])).date() <= timedelta(days=1)


def test_a_period_prints_as_text_that_reads_back():
    for each in period("2024-03-01", "2024-04-01"), period("2024-03-01", "2024-03-02"):
        assert parse_period(str(each), DEFAULTS) == each
