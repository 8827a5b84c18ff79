import pytest

from oxy_nb.errors import ProjectError

ASKS_SALES = "tools: [{name: sales, type: agent, agent_ref: sales.agent.yml}]"
SALES = {
    "sales.agent.yml": """
        model: scripted
        description: Knows about sales
        variables: {tone: plain}
        system_instructions: Be {{ tone }}.
        tools: [{type: execute_sql, database: shop}]
    """
}
REPORT = {
    "report.workflow.yml": """
        description: Sales in one country
        variables:
          country: {type: string}
          least: {type: integer, default: 0}
        tasks:
          - name: total
            type: execute_sql
            database: shop
            sql_query: >
              select coalesce(sum(amount), 0) as amount from orders
              where country = '{{ country }}' and amount > {{ least }}
          - name: each
            type: loop_sequential
            values: [north, south]
            tasks:
              - {name: note, type: formatter, template: "sold {{ total.amount[0] }} units"}
              - {name: aside, type: formatter, template: "an aside"}
    """
}


def report_agent(extra=""):
    return f"tools: [{{name: report, type: workflow, workflow_ref: report.workflow.yml, {extra}}}]"


def test_a_sub_agent_gets_only_its_prompt_and_its_table_comes_back(bench, model):
    bench.open(ASKS_SALES, SALES)
    model.says("Noted.")
    bench.ask("Remember the word walrus", session="s")
    model.calls("sales", prompt="Total?").queries("select sum(amount) as total from orders")
    model.says("It is 86.").says("Sales say 86.")
    answer = bench.ask(session="s")
    inner = model.requests[2]["messages"]
    assert [m["content"] for m in inner if m["role"] != "system"] == ["Total?"]
    assert bench.offered["sales"]["description"] == "Knows about sales"
    assert "It is 86." in bench.told[-1]
    assert (answer.text, answer.df["total"].tolist()) == ("Sales say 86.", [86])


def test_the_entrys_defaults_are_passed_on_and_its_path_is_a_template(bench, model):
    agent = """
        variables: {team: sales}
        tools:
          - name: sales
            type: agent
            agent_ref: "{{ team }}.agent.yml"
            variables: {tone: {type: string, default: brief}}
    """
    bench.open(agent, SALES)
    model.calls("sales", prompt="Hi", variables={"tone": "rude"}).says("Hello.").says("Done.")
    bench.ask()
    assert model.requests[1]["messages"][0]["content"].startswith("Be brief.")


def test_a_cycle_between_agents_is_a_clear_error(bench, model):
    back = "prompt: Help.\ntools: [{name: back, type: agent, agent_ref: ./main.agent.yml}]"
    bench.open(ASKS_SALES, {"sales.agent.yml": back})
    model.calls("sales", prompt="Hi").calls("back", prompt="Hi")
    with pytest.raises(ProjectError, match=r"main.agent.yml -> sales.agent.yml -> main.agent.yml"):
        bench.ask()


def test_a_sub_agent_whose_model_fails_does_not_end_the_run(bench, model):
    bench.open(ASKS_SALES, SALES)
    model.calls("sales", prompt="Hi").then(lambda handler: handler.respond("{}", status=400))
    model.says("Sales did not answer.")
    answer = bench.ask()
    assert "sales.agent.yml failed" in bench.told[0]
    assert any("sales.agent.yml failed" in warning for warning in answer.warnings)


def test_a_workflow_takes_its_typed_variables_and_needs_those_without_a_default(bench):
    bench.open(report_agent(), REPORT)
    told = bench.call("report", country="Spain", least="10")
    assert "sold 70 units" in told
    assert "an aside" in told
    assert bench.answer.df["amount"].tolist() == [70]
    assert not bench.answer.verified
    assert bench.offered["report"]["parameters"]["required"] == ["country"]
    assert "not of type 'integer'" in bench.call("report", country="Spain", least="0 or true")


def test_the_models_arguments_stay_values(bench):
    bench.open(report_agent("output_task_ref: total"), REPORT)
    for country in "x' or '1' = '1", "{{ 'Spain' }}":
        bench.call("report", country=country)
        assert bench.answer.df["amount"].tolist() == [0]


def test_output_task_ref_picks_one_task_in_every_round_of_a_loop(bench):
    bench.open(report_agent("output_task_ref: each.note"), REPORT)
    told = bench.call("report", country="Peru")
    assert told.count("sold 11 units") == 2
    assert "south" in told
    assert "aside" not in told


def test_an_output_task_ref_that_names_no_task_is_the_authors_error(bench, model):
    bench.open(report_agent("output_task_ref: totl"), REPORT)
    model.calls("report", country="Peru")
    with pytest.raises(ProjectError, match="Did you mean `total`"):
        bench.ask()


def test_neither_a_workflows_text_nor_its_errors_carry_values_past_schema(bench):
    failing = """
        tasks:
          - {name: t, type: execute_sql, database: shop, sql_query: select country::int from orders}
    """
    bench.open(report_agent(), REPORT, "{share_with_model: schema}")
    assert "75" not in bench.call("report", country="Spain")
    assert bench.answer.df["amount"].tolist() == [75]
    bench.write({"report.workflow.yml": failing})
    told = bench.call("report")
    assert "failed" in told
    assert "Spain" not in told
