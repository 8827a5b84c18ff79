import json
from datetime import date, datetime

import numpy as np
import pytest

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.periods import Period
from oxy_nb.config.queries import parse_query
from oxy_nb.config.variables import resolve_variables
from oxy_nb.errors import ProjectError

MARCH = Period(date(2024, 3, 1), date(2024, 4, 1))


def declared(declaration):
    text = f"/*\noxy:\n  variables:\n    size: {declaration}\n*/\nselect 1"
    return parse_query(text, "q.sql").header.variables


def resolve(declaration, **supplied):
    defaults = Defaults(today=date(2024, 4, 10))
    return resolve_variables(declared(declaration), supplied, defaults, "q.sql")["size"]


@pytest.mark.parametrize(
    ("declaration", "given", "expected"),
    [
        ("{type: integer}", " 5", 5),
        ("{type: integer}", 5.0, 5),
        ("{type: integer}", np.int64(5), 5),
        ("{type: integer}", "12345678901234567891", 12345678901234567891),
        ("{type: number}", "1.5", 1.5),
        ("{type: boolean}", "False", False),
        ("{type: string}", 5, "5"),
        ("{type: string}", "007", "007"),
        ("{type: [integer, string]}", "5", "5"),
        ("{type: [integer, 'null'], default: 3}", None, None),
        ("{enum: [road, gravel]}", "Road", "road"),
        ("{enum: [1, 2]}", "2", 2),
        ("{type: array, items: {type: integer}}", "[1, 2]", [1, 2]),
        ("{type: array, items: {type: integer}}", "1, 2", [1, 2]),
        ("{type: array}", ("a", "b"), ["a", "b"]),
        ("{type: object}", '{"a": 1}', {"a": 1}),
        ("{type: date}", "yesterday", date(2024, 4, 9)),
        ("{type: date}", datetime(2024, 3, 1), date(2024, 3, 1)),
        ("{type: string, format: date}", "2024-03-01", date(2024, 3, 1)),
        ("{type: period}", "last month", MARCH),
        ("{type: period}", {"start": "2024-03-01", "end": "2024-04-01"}, MARCH),
        ("{type: period}", 2023, Period(date(2023, 1, 1), date(2024, 1, 1))),
        ("road", "gravel", "gravel"),
        ("10", "3", 3),
    ],
)
def test_a_value_is_converted_to_its_type(declaration, given, expected):
    value = resolve(declaration, size=given)
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("road bike", "road bike"),
        ("{type: integer, default: 0}", 0),
        ("{type: boolean, default: false}", False),
        ("{type: period, default: last month}", MARCH),
        ("{type: [string, 'null']}", None),
    ],
)
def test_the_default_stands_in(declaration, expected):
    assert resolve(declaration) == expected


@pytest.mark.parametrize(
    ("declaration", "given", "advice"),
    [
        ("{type: integer}", "five", "a whole number"),
        ("{type: integer}", "1.000", "a whole number"),
        ("{type: integer}", 1.5, "a whole number"),
        ("{type: integer}", True, "a whole number"),
        ("{type: number}", "nan", "a number"),
        ("{type: number}", "1,5", "a number"),
        ("{type: boolean}", "maybe", "true or false"),
        ("{type: string}", ["a"], "text"),
        ("{enum: [road, gravel]}", "city", "one of road, gravel"),
        ("{type: integer, minimum: 1}", "0", "less than the minimum of 1"),
        ("{type: string, pattern: '^a'}", "b", "does not match"),
        ("{type: array, items: {enum: [a]}}", "a, b", "not one of"),
        ("{type: date}", "01/02/2024", "only one way"),
        ("{type: date}", "March 2024", "one day"),
        ("{type: date}", datetime(2024, 3, 1, 12), "one day"),
        ("{type: period}", "March", "only one way"),
        ("{type: integer, minimum: low}", 1, "no JSON Schema"),
        ("{$ref: other.json}", 1, "outside itself"),
    ],
)
def test_a_wrong_value_names_the_variable_and_its_line(declaration, given, advice):
    with pytest.raises(ProjectError, match=f"^q.sql:4: The variable `size` cannot be .*{advice}"):
        resolve(declaration, size=given)


def test_a_variable_without_a_value_is_an_error():
    with pytest.raises(ProjectError, match="`size` has no value"):
        resolve("{type: integer}")


def test_a_mistyped_name_does_not_run_with_the_default():
    with pytest.raises(ProjectError, match=r"no variable `sise`. Did you mean `size`\?"):
        resolve("{type: integer, default: 10}", sise=5)


def test_a_file_that_declares_nothing_takes_anything():
    assert resolve_variables({}, {"a": "1"}, Defaults(), "q.sql") == {"a": "1"}


def test_an_unknown_type_is_reported_where_it_stands():
    with pytest.raises(ProjectError, match=r"q.sql:4: .*`intger` is no type.*`integer`"):
        declared("{type: intger}")


def test_a_model_is_offered_plain_json_schema():
    schema = declared("{type: date, default: 2024-03-01}")["size"].json_schema()
    assert json.loads(json.dumps(schema))["default"] == "2024-03-01"
    assert schema["type"] == "string"
    assert "2024-03-31" in schema["description"]
