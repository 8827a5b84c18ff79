from oxy_nb import Project


def test_agents_take_turns_and_only_asking_takes_one(routed, model, root):
    project, answered = routed(strategies=["round-robin"]), []
    for asker in project, Project(root), project:
        model.says("Hello.")
        expected = [project.route("hello").route for _ in range(2)]
        answered.append(asker.ask("hello", fresh=True).decision.route)
        assert expected == answered[-1:] * 2
    assert answered == ["billing.agent.yml", "weather.agent.yml", "billing.agent.yml"]
