"""Python tools. The model sees each function's signature and docstring. The rates are made up."""

from typing import Literal

Currency = Literal["USD", "EUR", "GBP"]
PER_DOLLAR = {"USD": 1.0, "EUR": 0.92, "GBP": 0.79}


def convert_currency(amount: float, source: Currency, target: Currency) -> str:
    """Convert money between dollars, euros and pounds."""
    return f"{amount / PER_DOLLAR[source] * PER_DOLLAR[target]:.2f} {target}"


def add_vat(price: float, percent: float = 21) -> float:
    """Add value added tax to a net price."""
    return round(price * (1 + percent / 100), 2)


def monthly_instalment(price: float, months: int) -> float:
    """Work out the monthly payment for a purchase on interest-free credit."""
    return round(price / months, 2)
