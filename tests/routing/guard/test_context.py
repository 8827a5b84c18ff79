import pytest

from oxy_nb.routing.guard.context import needs_context
from oxy_nb.run import Turn

EARLIER = [Turn("revenue by month")]
STANDALONE = [
    "top 5 products in Spain",
    "Revenue this month",
    "customers that have no orders",
    "Which orders are above the average?",
    "headcount in IT",
    "customers and their orders",
    "How many customers do we have in each country?",
    "For each country, how many customers?",
    "In 2024, what was revenue?",
    "Which products are only sold online?",
    "customers who never ordered",
    "Which customers always pay late?",
    "revenue excluding refunds",
    "mean order value",
    "orders shipped on the same day",
    "customers who ordered again",
    "suppliers and the number of products they sell",
    "use of coupons by month",
    "No-show rate by clinic",
    "number of questions by topic",
]


@pytest.mark.parametrize(
    "question",
    [
        *("and by week?", "Same for Spain", "What about France?", "by week", "for 2023?"),
        *("revenue of those customers", "How many of them are new?", "now top products"),
        *("top products instead", "break that down by month", "plot it", "why?", "just Spain"),
        *("their revenue by month", "What did they buy?", "ok, and top customers"),
        *("top products there", "the same by week", "revenue for the same period", "do it again"),
    ],
)
def test_a_follow_up_goes_to_an_agent_once_there_is_something_to_follow(question):
    assert "follows up" in needs_context(question, EARLIER, [])
    assert needs_context(question, [], []) is None


@pytest.mark.parametrize(
    "condition",
    [
        *("EU only from now on", "Always exclude refunds.", "EU only", "Let's focus on Spain"),
        *("Revenue by month. Going forward, use euros.", "Please ignore test accounts"),
        *("When I say revenue I mean net revenue", "I’m only interested in 2024"),
        *("For the rest of this conversation, count only paid orders", "Don't count refunds"),
        *("For all following questions, restrict to Germany", "Assume the year starts in April"),
        *("Only consider online orders", "A big order means over 500", "Exclude refunds"),
        *("Show all amounts in euros for everything that follows", "In future, leave out Spain"),
    ],
)
def test_a_standing_condition_holds_for_every_later_turn(condition):
    history = [Turn(condition), *EARLIER]
    assert condition in needs_context("top 5 products", history, [])


@pytest.mark.parametrize("question", STANDALONE)
def test_an_ordinary_question_stands_alone_and_sets_no_condition(question):
    assert needs_context(question, EARLIER, []) is None
    assert needs_context("revenue by month", [Turn(question)], []) is None


@pytest.mark.parametrize("remark", ["Desde ahora, solo España", "Ab jetzt nur EU", "只看欧盟"])
def test_a_remark_in_another_language_may_be_a_condition(remark):
    assert remark in needs_context("top 5 products", [Turn(remark)], [])
    assert needs_context("top 5 products", [Turn(remark, sql="select 1")], []) is None


def test_a_frame_goes_to_an_agent():
    assert "sales" in needs_context("revenue by month", [], ["sales"])
