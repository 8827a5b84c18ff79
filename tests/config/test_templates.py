from datetime import date

import pytest

from oxy_nb import OxyError
from oxy_nb.config import templates
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.templates import Template, clock, render


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ [true, none, 'a\\n'] }} {{ {'k': 1} }}", '[true, none, "a\\n"] {"k": 1}'),
        ("{{ \"it's\" | sqlquote }} {{ {'a': '<'} | tojson }}", "'it''s' {\"a\": \"<\"}"),
        ("{{ 'a,b' | split(',') }} {{ 'a\\nb' | lines | last }}", '["a", "b"] b'),
        ("{{ [1] | zip([2]) }} {{ 0 | bool }}", "[[1, 2]] false"),
        ("{{ 'ab' is startingwith 'a' }} {{ 'ab' is endingwith 'a' }}", "true false"),
        ("{{ m.items }} {{ 'x' if false }}\n", "1 "),
        ("{{ now(fmt='%Y-%m-%d') }}", "2024-02-29"),
    ],
)
def test_values_print_as_in_oxy(text, expected):
    names = {"m": {"items": 1}, "now": clock(Defaults(today=date(2024, 2, 29)))}
    assert render(Template(text), names) == expected


def test_an_undefined_name_warns_or_fails():
    warnings, template = [], Template("\n[{{ a.b.c }}]", "f.yml", 3)
    assert render(template, {}, warnings.append) == "\n[]"
    assert "`a`" in warnings[0]
    with pytest.raises(OxyError, match=r"f\.yml:4: .*`a` is not defined"):
        render(template, {})


@pytest.mark.parametrize(
    "text",
    [
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% macro m(n) %}{% if n %}{{ m(n-1) }}{{ m(n-1) }}{% endif %}{% endmacro %}{{ m(60) }}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% set n=namespace(s='x') %}{% for _ in range(99) %}{% set n.s=n.s~n.s %}{% endfor %}",
        "{{ 'x' * 10**11 }}",
        "{{ 10 ** (10 ** 10) }}",
        "{{ 'x' | center(10**11) }}",
        "{{ 'x'.ljust(10**11) }}",
        "{{ '%099999999999d' % 1 }}",
        "{{ '{:99999999999}'.format(1) }}",
        "{{ [1] | slice(10**11) | list }}",
        "{{ ('x' * 10**6) | replace('x', 'x' * 10**6) }}",
        "{{ range(99999) | join('x' * 10**6) }}",
    ],
)
def test_an_endless_template_is_refused(text, monkeypatch):
    monkeypatch.setattr(templates, "MAX_SECONDS", 0.1)
    with pytest.raises(OxyError, match=r"more than|too large|without end"):
        render(Template(text), {})


@pytest.mark.parametrize(
    "text", ["{{ ''.__class__.__mro__ }}", "{{ cycler.__init__.__globals__ }}"]
)
def test_python_is_out_of_reach(text):
    with pytest.raises(OxyError, match="failed"):
        render(Template(text), {})
