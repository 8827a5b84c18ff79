import json

import pytest

from oxy_nb.errors import DataError

RECORDS = [
    {"zip": "12345", "day": "31-01-24", "n": 1, "tags": ["é"], "who": {"id": 1}},
    {"zip": "99501", "day": "01-02-24", "n": "2.5", "tags": [], "who": None},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(RECORDS, indent=2).encode()),
        ("t.json", json.dumps(RECORDS, ensure_ascii=False).encode("utf-16")),
        ("t.jsonl", "\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig")),
    ],
)
def test_records_keep_their_types_and_get_their_dates(folder, rows, name, content):
    assert rows(folder({name: content}).sql("select zip, day, n, tags[1], who.id from t")) == [
        ["12345", "2024-01-31", 1, "é", 1],
        ["99501", "2024-02-01", 2.5, None, None],
    ]


def test_late_keys_decimals_and_large_integers_are_kept(folder, rows):
    content = '{"n": 1, "id": 1}\n' * 30_000 + '{"n": 0.5, "id": 18446744073709551615, "late": 7}'
    answer = folder({"t.ndjson": content}).sql("select sum(n), max(id), max(late) from t")
    assert rows(answer) == [[30_000.5, 18446744073709551615, 7]]


def test_a_broken_record_is_an_error_and_never_skipped(folder):
    with pytest.raises(DataError, match=r'^t.jsonl: .*Malformed JSON in file "t.jsonl"'):
        folder({"t.jsonl": '{"n": 1}\n{"n": \n{"n": 3}\n'}).sql("from t")


def test_keys_that_differ_only_in_case_lose_no_value(folder, rows):
    project = folder({"t.json": '[{"a": 1}, {"A": 2}]', "u.jsonl": '{"a": 1, "a_1": 2}\n'})
    with pytest.raises(DataError, match="`A` and `a` differ only in case"):
        project.sql("from t")
    assert rows(project.sql("from u")) == [[1, 2]]


def test_records_inside_one_object_are_pointed_out(folder):
    project = folder({"t.json": '{"data": [{"a": 1}, {"a": 2}]}'})
    assert "one row" in project.sql("select count(*) from t").warnings[0]
