import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.inputtransformer2 import TransformerManager

from oxy_nb import OxyError
from oxy_nb.notebook import lines
from oxy_nb.notebook.transform import protect_questions

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)
AWKWARD = [
    *"?$#'\"\\{}()[]%!;, \t\x0c\u2028é",
    "{x}",
    "$x",
    "??",
    "'''",
    "... ",
    ">>> ",
    "top",
    "-o",
]
one_line = st.lists(st.sampled_from(AWKWARD), min_size=1).map("".join).filter(str.strip)


class Shell:
    """Runs a cell through IPython's transformers, and keeps what the magics would be given."""

    def __init__(self, cell):
        self.transformers = TransformerManager()
        self.transformers.cleanup_transforms.insert(0, protect_questions)
        self.calls, self.names = [], {"get_ipython": lambda: self}
        exec(self.transformers.transform_cell(cell), self.names)

    def run_line_magic(self, *arguments):
        self.calls.append(arguments)

    run_cell_magic = run_line_magic


@seeded
@given(st.sampled_from(["agent", "route", "oxy"]), one_line)
def test_a_question_on_the_line_arrives_as_typed(magic, question):
    assert Shell(f"%{magic} {question}").calls == [(magic, question.strip())]


@seeded
@given(one_line, one_line)
def test_questions_among_python_arrive_as_typed(first, second):
    shell = Shell(f"for x in [1]:\n    %agent {first}\n%route {second}\ny = 2")
    assert shell.calls == [("agent", first.strip()), ("route", second.strip())]
    assert shell.names["y"] == 2


@seeded
@given(st.lists(one_line, min_size=1).map("\n".join))
def test_the_body_of_a_cell_arrives_as_typed(body):
    assert Shell(f"\n%%agent -o x\n{body}").calls == [("agent", "-o x", body + "\n")]


def test_a_windows_line_ending_does_not_hide_the_magic():
    assert Shell("%%agent -o x\r\nWhich?\r\n").calls == [("agent", "-o x", "Which?\r\n")]
    assert Shell("%route Which?\r\n").calls == [("route", "Which?")]


@pytest.mark.parametrize("cell", ["%route?", "%agent?", "%%agent?"])
def test_a_question_mark_on_the_name_is_still_help(cell):
    assert Shell(cell).calls == [("pinfo", cell[:-1])]


def test_a_magic_inside_a_string_or_another_cell_magic_is_left_alone():
    assert Shell('text = """\n%route Which?\n"""').names["text"] == "\n%route Which?\n"
    assert Shell("%%writefile f\n%route Which?").calls == [("writefile", "f", "%route Which?\n")]


def test_the_terminal_waits_for_the_body_of_a_cell():
    transformers = Shell("").transformers
    assert transformers.check_complete("%%agent -o x")[0] == "incomplete"
    assert transformers.check_complete("%%agent -o x\nWhich?\n\n")[0] == "complete"


@seeded
@given(one_line.filter(lambda text: "{{" not in text), st.text())
def test_only_a_placeholder_is_replaced_and_only_once(around, value):
    names = {"name": value + "{{ name }}", "x": 1}
    assert lines.substitute(f"{around} {{{{ name }}}} {around}", names) == (
        f"{around} {names['name']} {around}"
    )


@pytest.mark.parametrize(
    "text", ['{"a": {"b": 1}}', "{{ 1 + 1 }}", "{{}}", "{% if x %}", "{{ a.b }}"]
)
def test_other_braces_are_text(text):
    assert lines.substitute(text, {}) == text


@seeded
@given(st.lists(st.text().filter(lambda word: "{{" not in word)))
def test_quoted_words_are_read_back(words):
    assert lines.words(" ".join(map(lines.quoted, words)), {}) == words


@seeded
@given(st.text())
def test_a_variable_on_the_line_stays_one_word(value):
    assert lines.words("--route {{ path }} --new", {"path": value}) == ["--route", value, "--new"]


@seeded
@given(st.lists(st.sampled_from([*AWKWARD, " -o ", " -d ", " --model ", "--new", "-h", "--", "x"])))
def test_any_line_gives_flags_or_a_clear_error(pieces):
    line = "".join(pieces)
    try:
        flags = lines.AGENT_FLAGS.parse_args(lines.words(line, {"x": 1}))
    except OxyError as error:
        assert "Usage: %%agent" in str(error) or "variable" in str(error)
    else:
        assert flags.out is None or flags.out in lines.stored_names(line)


def test_an_apostrophe_is_no_quote():
    line = """ask what's Spain's share? -v city="New York" 'a b'"""
    expected = ["ask", "what's", "Spain's", "share?", "-v", "city=New York", "a b"]
    assert lines.words(line, {}) == expected


def test_every_flag_is_read():
    line = r"sales -o a -d x -d y -t f --model v:m --route queries\a#1.sql --new --fresh"
    assert vars(lines.AGENT_FLAGS.parse_args(lines.words(line, {}))) == {
        "agent": "sales",
        "out": "a",
        "data": ["x", "y"],
        "tool": ["f"],
        "model": "v:m",
        "route": r"queries\a#1.sql",
        "new": True,
        "fresh": True,
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-a shop what's -a for?", ("shop", "what's -a for?")),
        ("-a 'my shop'", ("my shop", "")),
        ("-5 degrees -a x", (None, "-5 degrees -a x")),
        ("-all of it", (None, "-all of it")),
    ],
)
def test_only_a_leading_flag_names_the_router(line, expected):
    assert lines.router_and_question(line) == expected
