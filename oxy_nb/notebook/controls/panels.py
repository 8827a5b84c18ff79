"""What each button of the toolbar opens."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from oxy_nb.notebook.controls.kit import Kit, reporting, write
from oxy_nb.notebook.render.decision import path, warnings
from oxy_nb.notebook.render.markup import code, tag
from oxy_nb.notebook.render.steps import full_steps

if TYPE_CHECKING:
    from oxy_nb.notebook.view import AnswerView
    from oxy_nb.saving import Draft


def steps(kit: Kit, view: AnswerView) -> list[Any]:
    return [kit.html(full_steps(view.card.answer.steps))]


def chart(kit: Kit, view: AnswerView) -> list[Any]:
    from oxy_nb.agent import charts

    card, message = view.card, kit.html(None)
    assert card.page is not None
    df, columns = card.page.df, card.page.names

    def draw() -> None:
        write(message)
        card.set_chart(charts.chart(df, *(menu.value or None for menu in menus)))
        view.draw()

    def remove() -> None:
        card.chart = None
        view.draw()

    redraw = reporting(message, draw)
    menus = [
        kit.dropdown(label, [("automatic", ""), *((name, name) for name in names)], redraw)
        for label, names in [
            ("Kind", charts.KINDS),
            ("X", columns),
            ("Y", columns),
            ("Colour", columns),
        ]
    ]
    if card.chart is None:
        redraw()
    return [kit.box([*menus, kit.button("Remove chart", remove)], "oxy-row"), message]


def routes(kit: Kit, view: AnswerView) -> list[Any]:
    from oxy_nb.notebook.controls.choices import Choices, undo_teaching

    decision = view.card.decision or view.card.answer.decision
    assert view.question and decision and decision.router
    router, question = decision.router, view.question.text.strip()

    def taught(route: str) -> None:
        # The toolbar goes when the new answer comes, and Undo must outlast it.
        if lasting := view.output.kit():
            view.reroute(route, undo_teaching(lasting, view.project, router, question, route))

    choices = Choices(kit, view.project, router, view.reroute, taught)

    def show() -> None:
        # A route that a person chose was compared with no other.
        ranked, project = decision, view.project
        if decision.strategy == "manual":
            ranked = project.routers.preview(router, question, project.new_run())
        choices.show(question, ranked.candidates, decision.route)

    message = kit.html(None)
    reporting(message, show)()
    return [choices.widget, message]


def keep(kit: Kit, view: AnswerView) -> list[Any]:
    from oxy_nb.saving import draft_query

    answer, project, preview = view.card.answer, view.project, kit.html(None)
    shown: list[Draft] = []

    def draft() -> None:
        shown.clear()
        save.disabled = True
        asked = question.value.strip()
        reworded = asked if asked != " ".join(answer.question.split()) else None
        shown.append(draft_query(project.resources, answer, name.value.strip() or None, reworded))
        save.disabled = False
        advice = "Check the SQL: once it is saved, it runs as verified, with no model."
        file = path(shown[0].path)
        write(preview, tag("p", file, " ", tag("span.quiet", advice)), code(shown[0].text, "sql"))
        write(message, warnings(answer.warnings))

    def store() -> None:
        if shown:
            saved = project.files.relative(shown.pop().write())
            save.disabled = question.disabled = name.disabled = True
            outcome = ". Asked again, this question runs it."
            write(message, tag("p.success", "Saved as ", path(saved), outcome, role="status"))

    message, redraft = kit.html(None), reporting(preview, draft)
    question = kit.text(
        "Question", " ".join(answer.question.split()), "What this SQL answers", redraft
    )
    name = kit.text("File name", "", "from the question", redraft)
    save = kit.button("Save", reporting(message, store), "Write this file", "oxy-primary")
    redraft()
    return [question, name, preview, message, kit.box([save], "oxy-row")]
