"""A card as plain text, for terminals and for viewers that show no HTML."""

from __future__ import annotations

from typing import TYPE_CHECKING

from oxy_nb.cli.text import decision_text
from oxy_nb.notebook.render.answer import MAX_TEXT_LENGTH, badges
from oxy_nb.notebook.render.decision import how, routes_of
from oxy_nb.notebook.render.markup import clip
from oxy_nb.notebook.render.steps import totals

if TYPE_CHECKING:
    from oxy_nb.notebook.render.card import Card


def card_text(card: Card) -> str:
    if card.decision:
        return decision_text(card.decision)
    answer = card.answer
    head = [f"[{text}]" for text, _ in badges(card)]
    if decision := answer.decision:
        head.append(f"{', '.join(routes_of(decision))} ({how(decision)})")
    values = (f"{name} = {clip(str(value), 200)}" for name, value in answer.variables.items())
    blocks = [
        "\n".join(filter(None, [" ".join(head), ", ".join(values)])),
        *card.notices,
        card.page and card.page.text(),
        clip(answer.text, MAX_TEXT_LENGTH),
        *(f"Warning: {warning}" for warning in answer.warnings),
        card.clicked and card.error,
        *(step.diff for step in answer.steps),
        answer.sql and clip(answer.sql.strip(), MAX_TEXT_LENGTH),
        card.progress.text if card.progress else answer.usage.model_calls and totals(answer),
    ]
    return "\n\n".join(str(block) for block in blocks if block)
