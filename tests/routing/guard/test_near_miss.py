import shutil
from datetime import date
from pathlib import Path

import pytest

from oxy_nb import Project
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.periods import Period
from oxy_nb.config.variables import Variable
from oxy_nb.routing.guard.near_miss import check, embedding_texts

PLACES = ["Spain", "France", "Côte d'Ivoire", "Guinea", "Papua New Guinea", "Trinidad and Tobago"]
PLACES += ["US", "IN", "St. Kitts & Nevis", "Guinea-Bissau", "日本", None, "Oz", "OZ"]
PLACES += [f"Town {number}" for number in range(20_000)]
PLACE = {"type": "string", "values_from": "customers.country"}
TOP = {"n": {"type": "integer", "default": 10, "minimum": 1}, "country": PLACE}
KIND = {"kind": {"enum": ["road", "gravel", "e-bike", "all"], "default": "road"}}
PERIOD = {"p": {"type": "period"}}
DATES = {"start_date": {"type": "date"}, "end_date": {"type": "string", "format": "date"}}
MARCH = Period(date(2024, 3, 1), date(2024, 4, 1))


def fit(question, examples, variables, **options):
    return check(
        question,
        [examples] if isinstance(examples, str) else examples,
        {name: Variable(**declaration) for name, declaration in variables.items()},
        lambda column: PLACES,
        Defaults(today=date(2024, 4, 10)),
        **options,
    )


def values(*args, **options):
    """The values that the route would run with, or `None` if it would not."""
    found = fit(*args, **options)
    return found.variables if found.passed else None


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("top 5 products in spain", {"n": 5, "country": "Spain"}),
        ("What are the top twenty-five products for FRANCE?", {"n": 25, "country": "France"}),
        ("In Spain, top one hundred and ten products", {"n": 110, "country": "Spain"}),
        ("Spain's top 1,000 products", {"n": 1000, "country": "Spain"}),
        ("top products in cote d’ivoire", {"country": "Côte d'Ivoire"}),
        ("top products in Papua New Guinea", {"country": "Papua New Guinea"}),
        ("top products in guinea bissau", {"country": "Guinea-Bissau"}),
        ("top products in Trinidad and Tobago", {"country": "Trinidad and Tobago"}),
        ("top products in st. kitts & nevis", {"country": "St. Kitts & Nevis"}),
        ("top 3 products in town 19999", {"n": 3, "country": "Town 19999"}),
        ("top products in Town 7", {"country": "Town 7"}),
        ("top products in the US", {"country": "US"}),
        ("top products in 'Spain'", {"country": "Spain"}),
        ("top products in 日本", {"country": "日本"}),
        ("top products in OZ", {"country": "OZ"}),
        ("top 1 product in Spain", {"n": 1, "country": "Spain"}),
        ("top products in oz", None),
        ("show us top products", None),
        ("top products in New Guinea", None),
        ("top product in Spain", None),
        ("top 0 products in Spain", None),
        ("top 2.5 products in Spain", None),
        ("top 5% products in Spain", None),
        ("top few products in Spain", None),
        ("top 5 or 6 products in Spain", None),
        ("top products in Spain in 2024", None),
        ("2024 top products in Spain", None),
        ("top 2024 products in Spain", None),
        ("top products in Spain for 5", None),
        ("top products in Spain 5", None),
        ("top products not in Spain", None),
        ("top products outside Spain", None),
        ("top products in all but Spain", None),
        ("top products but Spain", None),
        ("top products in !Spain", None),
        ("bottom 5 products in Spain", None),
    ],
)
def test_numbers_and_stored_values_are_taken_from_the_question(question, expected):
    assert values(question, "top {{ n }} products in {{ country }}", TOP) == expected


@pytest.mark.parametrize("place", ["", "in Atlantis", "in Spain and France", "in Spain or France"])
def test_a_missing_or_ambiguous_value_is_named(place):
    found = fit(f"top 5 products {place}", "top {{ n }} products in {{ country }}", TOP)
    assert (found.passed, found.missing, found.variables) == (False, ["country"], {"n": 5})


def test_a_value_that_was_stored_later_is_found():
    stored, variables = ["Spain"], {"country": Variable(**PLACE)}
    ask = "sales in Peru", ["sales in {{ country }}"], variables, lambda column: stored, Defaults()
    assert not check(*ask).passed
    stored.append("Peru")
    assert check(*ask).variables == {"country": "Peru"}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("parcels from Spain to France", {"a": "Spain", "b": "France"}),
        ("parcels to Spain from France", {"a": "France", "b": "Spain"}),
        ("parcels between Spain and France", None),
        ("parcels from Spain", None),
    ],
)
def test_direction_decides_which_value_is_which(question, expected):
    assert values(question, "parcels from {{ a }} to {{ b }}", {"a": PLACE, "b": PLACE}) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("top 3 stores with over 50 orders and 2 floors", {"n": 3, "least": 50}),
        ("top 2 stores with 2 floors and more than 2 orders", {"n": 2, "least": 2}),
        ("top stores with over 50 orders and 2 floors", {"least": 50}),
        ("top 2 stores with over 50 orders and 3 floors", None),
        ("top 3 stores with at least 50 orders and 2 floors", None),
    ],
)
def test_each_number_finds_its_own_place(question, expected):
    variables = {"n": TOP["n"], "least": {"type": "number"}}
    example = "top {{n}} stores with more than {{least}} orders and 2 floors"
    assert values(question, example, variables) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("revenue in March 2024", MARCH),
        ("What was last month's revenue?", MARCH),
        ("March 2024 revenue", MARCH),
        ("revenue from last month", MARCH),
        ("revenue from 2024-03-01 to 2024-03-31", MARCH),
        ("total revenue between 1 March and 31 March 2024", MARCH),
        ("revenue over the last 7 days", Period(date(2024, 4, 3), date(2024, 4, 10))),
        ("revenue since March 2024", Period(date(2024, 3, 1), date(2024, 4, 11))),
        ("revenue before March 2024", None),
        ("revenue after March 2024", None),
        ("revenue from March 2024", None),
        ("revenue by March 2024", None),
        ("revenue except March 2024", None),
        ("revenue in March", None),
        ("revenue on 01/02/2024", None),
        ("revenue in 2023 and 2024", None),
        ("revenue in fiscal 2024", None),
        ("revenue in early March 2024", None),
        ("revenue over 2000", None),
        ("revenue in 2023/24", None),
        ("revenue in 2023/2024", None),
        ("revenue = 2000", None),
        ("revenue on the last day", None),
        ("revenue during the last week", None),
        ("revenue by month", None),
        ("revenue of all time", None),
        ("overall revenue", None),
    ],
)
def test_a_period_is_taken_and_its_default_never_overrules_the_question(question, expected):
    variables = {"p": {"type": "period", "default": "last year"}}
    assert values(question, "revenue in {{ p }}", variables) == (expected and {"p": expected})


def test_an_ambiguous_date_is_missing_even_with_a_default():
    variables = {"day": {"type": "date", "default": "yesterday"}}
    assert fit("orders on 01/02/2024", "orders on {{ day }}", variables).missing == ["day"]
    assert fit("orders in March 2024", "orders on {{ day }}", variables).missing == ["day"]
    assert values("orders on 13/02/2024", "orders on {{day}}", variables) == {
        "day": date(2024, 2, 13)
    }


@pytest.mark.parametrize("example", ["sales from {{ start_date }} to {{ end_date }}", "Sales"])
@pytest.mark.parametrize(
    "question", ["sales in March 2024", "sales between 2024-03-01 and 2024-03-31"]
)
@pytest.mark.parametrize(
    ("sql", "end"),
    [
        (None, MARCH.end),
        ("where d >= {{ start_date }} and d < {{ end_date }}", MARCH.end),
        ("where d >= '{{ start_date }}' and d <= '{{ end_date }}'", MARCH.last),
        ("where d between {{ start_date }} and {{ end_date }}", MARCH.last),
    ],
)
def test_one_period_fills_a_pair_of_dates_as_the_sql_reads_them(example, question, sql, end):
    assert values(question, example, DATES, sql=sql) == {"start_date": MARCH.start, "end_date": end}


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("bike stock report", {}),
        ("gravel bike stock report", {"kind": "gravel"}),
        ("bike stock report for e-bikes", {"kind": "e-bike"}),
        ("bike stock report for kind gravel", {"kind": "gravel"}),
        ("bike stock report for all", {"kind": "all"}),
        ("bike stock report without gravel", None),
        ("bike stock report for road and gravel", None),
        ("bike stock report for city", None),
    ],
)
def test_a_description_needs_no_placeholder(question, expected):
    assert values(question, "Bike stock report.", KIND) == expected


def test_values_in_an_example_show_where_the_variables_go():
    for question, n in ("top 5 products in Spain", 5), ("top 7 products in spain", 7):
        assert values(question, "top 5 products in France", TOP) == {"n": n, "country": "Spain"}


def test_a_value_that_the_sql_holds_itself_is_not_the_variables():
    sql = "select 1 where origin = 'Spain' and target = {{ country }}"
    assert values("exports of France", "exports of Spain", {"country": PLACE}, sql=sql) is None


def test_the_very_words_of_an_example_do_not_run_with_another_default():
    assert values("road and gravel stock", "road and gravel stock", KIND) is None


def test_a_bare_value_does_not_fill_a_variable_that_excludes():
    examples = ["sales", "sales except {{ country }}"]
    assert values("sales in Spain", examples, {"country": PLACE}) is None
    assert values("sales in Spain", "sales", {"excluded": PLACE}) is None
    assert values("sales in Spain", "sales", {"c": PLACE}, sql="where c != {{ c }}") is None


def test_a_variable_that_the_sql_ignores_accounts_for_nothing():
    assert values("sales in Spain", "sales", {"country": PLACE}, sql="select 1") is None


def test_monthly_is_the_value_month():
    grain = {"grain": {"enum": ["week", "month"], "default": "month"}}
    assert values("show weekly revenue", "revenue by {{ grain }}", grain) == {"grain": "week"}
    assert values("daily revenue", "revenue by {{ grain }}", grain) is None
    assert values("revenue last week", "revenue by {{ grain }}", grain) is None


def test_free_text_needs_quotes_or_a_pattern():
    example, name = "orders of {{ who }}", {"who": {"type": "string"}}
    assert values('orders of "O\'Neil & Co"', example, name) == {"who": "O'Neil & Co"}
    assert values("orders of last resort", example, name) is None
    coded = {"who": {"type": "string", "pattern": r"^C-\d+$"}}
    assert values("orders of C-17?", example, coded) == {"who": "C-17"}


def test_a_year_is_taken_from_a_period():
    year = {"year": {"type": "integer"}}
    assert values("sales last year", "sales in {{ year }}", year) == {"year": 2023}
    assert values("sales in 2021", "sales in {{ year }}", year) == {"year": 2021}
    assert values("sales last month", "sales in {{ year }}", year) is None


def test_an_exclusion_can_name_one_value():
    options = {"exclusions": ["stock of gravel bikes"]}
    assert values("gravel bike stock", "stock of {{ kind }} bikes", KIND, **options) is None
    assert values("road bike stock", "stock of {{ kind }} bikes", KIND, **options)


def test_an_unknown_language_takes_values_in_the_very_same_words():
    example = "los {{ n }} mejores productos en {{ country }}"
    assert values("los 5 mejores productos en spain", example, TOP) == {"n": 5, "country": "Spain"}
    assert values("los 5 peores productos en spain", example, TOP) is None


def test_a_flood_of_values_is_refused():
    question = "top " + " ".join(f"{number} Spain" for number in range(1000))
    assert values(question, "top {{ n }} products in {{ country }}", TOP) is None


def test_placeholders_are_embedded_as_likely_values():
    variables = {name: Variable(**each) for name, each in (TOP | KIND).items()}
    texts = embedding_texts("top {{ n }} {{kind}} bikes in {{ country }}", variables)
    assert texts[:2] == ["top 10 road bikes in country", "top 10 gravel bikes in country"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo") / "shop"
    demo = Path(__file__).parents[3] / "examples/shop"
    shutil.copytree(demo, root, ignore=shutil.ignore_patterns(".oxy_nb"))
    with open(root / "shop.agent.yml", "a") as router:
        router.write("\nstrategies: [semantic]\n")
    with Project(root) as project:
        yield project


@pytest.mark.parametrize(
    ("question", "query"),
    [
        ("show me monthly revenue", "revenue_by_month"),
        ("What were total sales per month?", "revenue_by_month"),
        ("revenue for each product category", "revenue_by_category"),
        ("What's our revenue broken down by country?", "revenue_by_country"),
        ("How many customers are there per country?", "customers_by_country"),
        ("monthly refund rate", "refund_rate_by_month"),
        ("what is the avg order value", "average_order_value"),
        ("ticket count per topic", "tickets_by_topic"),
        ("Who are our 3 biggest customers?", "top_customers"),
        ("the five customers with the highest revenue", "top_customers"),
        ("top 5 best selling products", "top_products"),
        ("What are our best-selling products in Germany?", "top_products_in_country"),
        ("Which products sold best last quarter?", "top_products_in_period"),
        ("top ten products of 2024", "top_products_in_period"),
        ("How much revenue did we make in Q1 2025?", "revenue_in_period"),
        ("revenue by month in Spain", None),
        ("revenue by month in 2025", None),
        ("revenue by week", None),
        ("revenue in Spain", None),
        ("top 5 products in Spain last month", None),
        ("top 5 customers in Spain", None),
        ("top 5 products by units", None),
        ("worst selling products", None),
        ("Who is our biggest customer?", None),
        ("Which country brings in the most revenue?", None),
        ("median order value", None),
        ("number of open tickets by topic", None),
        ("number of countries by customer", None),
        ("refund rate by category", None),
    ],
)
def test_the_demo_verifies_rewordings_and_no_near_miss(shop, question, query):
    decision = shop.route(question)
    assert (decision.route if decision.verified else None) == (query and f"queries/{query}.sql")


def test_the_demo_runs_with_the_values_of_the_question(shop):
    answer = shop.ask("top 5 products in spain")
    assert (answer.verified, answer.usage.model_calls, len(answer.df)) == (True, 0, 5)
    assert answer.variables == {"n": 5, "country": "Spain"}


def test_a_near_miss_offers_no_number_that_was_meant_for_something_else():
    example = "top {{ n }} products in {{ country }}"
    assert fit("top products in Spain with 5 reviews", example, TOP).missing == ["n"]
    assert fit("top 5 items in Spain", example, TOP).variables == {"n": 5, "country": "Spain"}


def test_an_unknown_value_cannot_be_confirmed_into_the_default():
    assert fit("bike stock report for city", "Bike stock report", KIND).missing == ["kind"]
    assert fit("bike inventory report", "Bike stock report", KIND).missing == []


def test_a_number_of_the_description_is_not_held_against_a_default():
    floor = {"floor": {"type": "number", "default": 0}}
    assert values("show the 30 day report", "30 day report", floor) == {}


def test_an_exclusion_never_stops_the_routes_own_example():
    assert fit("sales by month", "sales by month", {}, exclusions=["total monthly sales"]).passed


@pytest.mark.parametrize(
    "question",
    [
        "TOP 5 PRODUCTS IN CÔTE D'IVOIRE",
        "Top 5 Products In Côte d’Ivoire",
        "\ufefftop\u00a05  products\r\nin Co\u0302te d'Ivoire ?",
        "top ５ products in Côte d'Ivoire？",
    ],
)
def test_a_question_may_be_typed_or_pasted_in_any_way(question):
    expected = {"n": 5, "country": "Côte d'Ivoire"}
    assert values(question, "top {{ n }} products in {{ country }}", TOP) == expected
