import pytest

import oxy_nb

MODEL = """
    table: orders
    database: store
    description: One row per order
    entities: [{name: order_id, description: An order, sample: [10, 11]}]
    dimensions: [{name: status, sample: [paid], synonyms: [state]}]
    measures: [{name: revenue, sql: sum(total)}]
"""
CONTEXT = """
    context:
      - {name: notes, type: file, src: ["notes/b*.md", "notes/*.md"]}
      - {name: one, type: file, src: notes/a.md}
      - {name: orders, type: semantic_model, src: orders.sem.yml}
      - {name: all, type: semantic_model, src: [orders.sem.yml, "*.schema.yml"]}
    variables: {tone: dry, needed: {type: string}}
"""
FILES = {
    "notes/a.md": "A {{ raw }}\n",
    "notes/b.md": "B",
    "orders.sem.yml": MODEL,
    "products.schema.yml": "table: products\ndatabase: store",
}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ context.notes }}", '["B", "A {{ raw }}\\n"]'),
        ("{% for note in context.one %}{{ note }}{% endfor %}", "A {{ raw }}\n"),
        (
            "{{ context.orders.table }}: {{ context.orders.description }}",
            "orders: One row per order",
        ),
        ("{{ context.orders.measures }}", '[{"name": "revenue", "sql": "sum(total)"}]'),
        ("{{ context.orders.entities[0].sample }}", '["10", "11"]'),
        ("{{ context.all.table }}|{{ context.all[1].measures }}|", "orders, products||"),
        ("{{ context.all.measures | length }}", "1"),
        ("{{ databases.store.name }} {{ databases.store.dialect }}", "store duckdb"),
        ("{{ databases.store[0].dataset }} {{ databases.store[0].dialect }}", "main duckdb"),
        ("{{ databases.store.tables | length }} {{ databases.store[0].tables | length }}", "1 4"),
        ("{% for d in databases.store %}{{ d.dataset }}{% endfor %}", "main"),
        ("{% for name in databases.store.datasets %}{{ name }}{% endfor %}", "main"),
        ("{{ 'TABLE products (id' in databases.store.datasets.duckdb.ddl }}", "true"),
        ("{{ 'name: price' in databases.store.datasets.main.semantic_info.products }}", "true"),
        ("{{ tone }} {{ now(fmt='%Y-%m-%d') }}", "dry 2024-05-06"),
        ("{{ tools.agent_name }}: {{ tools.prompt }}", "analyst: Why?"),
        ("{% if context.absent or databases.absent %}x{% endif %}y", "y"),
    ],
)
def test_a_template_prints_what_oxy_prints(store, template, expected):
    prompt = store(CONTEXT, "today: 2024-05-06", FILES, template).render_prompt(None, "Why?")
    assert (prompt.text, prompt.warnings) == (expected, [])


def test_each_undefined_name_is_named_in_a_warning(store):
    agent = """
        context: [{name: lost, type: semantic_model, src: lost.sem.yml}]
        tools: [{type: execute_sql, database: local}]
    """
    template = (
        "{{ context.acme.entities }}{{ context.lost.measures }}{{ databases.primary[0].dataset }}"
        "{% for table in databases.primary[0].tables %}{{ table }}{% endfor %}ok"
    )
    prompt = store(agent, instructions=template).render_prompt()
    assert prompt.text == "ok"
    for name in "`acme`", "lost.sem.yml", "`primary`", "`local`":
        assert sum(name in warning for warning in prompt.warnings) == 1


@pytest.mark.parametrize("src", [".env", "../outside.txt", "link.txt"])
def test_a_context_reads_nothing_out_of_bounds(store, root, src):
    (root.parent / "outside.txt").write_text("hunter2")
    (root / "link.txt").symlink_to(root.parent / "outside.txt")
    agent = f"context: [{{name: c, type: file, src: {src}}}]"
    prompt = store(agent, "", {".env": "A=hunter2"}, "{{ context.c }}").render_prompt()
    assert prompt.text == ""
    assert "context.c" in prompt.warnings[0]


def test_a_snapshot_stands_in_for_a_database_that_cannot_be_reached(write):
    root = write(
        {
            "config.yml": "databases: [{name: gone, type: duckdb, path: gone.duckdb}]",
            "a.agent.yml": "prompt: '{{ databases.gone.datasets.main.ddl }} "
            "{{ databases.gone.datasets.duckdb.semantic_info.t }}'",
            ".databases/gone/duckdb.sql": "CREATE TABLE t (x INT);\n",
            ".databases/gone/duckdb/models/t.sem.yml": "table: t\ndatabase: gone",
        }
    )
    prompt = oxy_nb.Project(root).render_prompt()
    assert prompt.text == "CREATE TABLE t (x INT); table: t\ndatabase: gone"
    assert ".databases/" in prompt.warnings[0]


def test_retrieval_in_a_template_answers_the_question(store):
    agent = "tools: [{name: docs, type: retrieval, src: ['docs/*'], top_k: 1}]"
    files = {"docs/a.md": "Refunds take ten days.", "docs/b.md": "The office has a red door."}
    prompt = store(agent, "", files, "{{ tools.docs }}").prompt(None, "How long is a refund?")
    assert "ten days" in prompt
    assert "red door" not in prompt


def test_a_template_error_names_its_line(store):
    project = store(files={"analyst.agent.yml": "model: scripted\nprompt: |\n  a\n  {{ 1 + }}\n"})
    with pytest.raises(oxy_nb.OxyError, match=r"analyst.agent.yml:4"):
        project.prompt()
