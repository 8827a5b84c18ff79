"""Write data/*.csv: two years of a made-up coffee supplier. The seed fixes every row."""

import csv
import itertools
import random
from datetime import date, timedelta
from pathlib import Path

FIRST_DAY, LAST_DAY = date(2024, 1, 1), date(2025, 12, 31)
COUNTRIES = {"Germany": 9, "France": 7, "Spain": 5, "Italy": 5, "Netherlands": 4, "Portugal": 2}
PLACES = """Harbour Market Station Garden Bridge Corner River Hilltop Meadow Lantern Orchard Canal
Castle Willow Summit Copper Juniper Granite Linden Compass Beacon Maple Anchor Foundry Terrace
Cedar Mill Dune Atlas Fountain Tower Birch Quay Poplar Vine Heron Lakeside Plaza Arcade Pier"""
SEGMENTS = {"cafe": ["Cafe", "Bakery"], "hotel": ["Hotel"], "office": ["Studio", "Works"]}
# Price in euros, and popularity.
PRODUCTS = {
    "Coffee": {
        "House Espresso": (21.5, 10),
        "Ethiopia Filter": (28.0, 6),
        "Colombia Filter": (24.5, 7),
        "Brazil Dark Roast": (19.0, 6),
        "Decaf Blend": (23.0, 3),
        "Cold Brew Pack": (32.0, 2),
    },
    "Tea": {"Earl Grey": (12.5, 4), "Sencha": (16.0, 3), "Matcha": (34.0, 3), "Chai": (14.0, 2)},
    "Equipment": {"Burr Grinder": (289.0, 1), "Batch Brewer": (420.0, 0.5), "Scale": (59.0, 1)},
    "Supplies": {"Paper Filters": (6.5, 5), "Takeaway Cups": (18.0, 6), "Descaler": (11.0, 2)},
}
# Typical hours to resolve.
TOPICS = {"late delivery": 30, "damaged goods": 18, "wrong item": 12, "invoice": 6}

rng = random.Random(7)


def pick(weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def write(name, header, rows):
    with (Path(__file__).parent / "data" / f"{name}.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


kinds = [(segment, kind) for segment, names in SEGMENTS.items() for kind in names]
businesses = rng.sample(list(itertools.product(PLACES.split(), kinds)), 180)
customers = [
    (n, f"{place} {kind}", pick(COUNTRIES), segment, FIRST_DAY + timedelta(n * 5 - 300))
    for n, (place, (segment, kind)) in enumerate(businesses, 1)
]
appetite = {customer[0]: rng.lognormvariate(0, 0.7) for customer in customers}

catalogue = [(c, name, *facts) for c, items in PRODUCTS.items() for name, facts in items.items()]
products = [(n, name, c, f"{price:.2f}") for n, (c, name, price, _) in enumerate(catalogue, 1)]
popularity = {n: weight for n, (*_, weight) in enumerate(catalogue, 1)}

orders, items, tickets = [], [], []
for offset in range((LAST_DAY - FIRST_DAY).days + 1):
    day = FIRST_DAY + timedelta(offset)
    season = {8: 0.7, 11: 1.3, 12: 1.4}.get(day.month, 1) * (0.4 if day.weekday() > 4 else 1)
    for _ in range(round(rng.uniform(0.4, 1.6) * season * (2.5 + offset / 300))):
        order = 1001 + len(orders)
        customer = pick({c[0]: appetite[c[0]] for c in customers if c[4] <= day})
        status = pick({"completed": 92, "refunded": 5, "cancelled": 3})
        orders.append((order, customer, day, status, pick({"web": 6, "phone": 1, "sales rep": 3})))
        for product in sorted({pick(popularity) for _ in range(rng.randint(1, 4))}):
            price = catalogue[product - 1][2]
            quantity = 1 if price > 50 else rng.randint(1, 12)
            items.append((order, product, quantity, f"{quantity * price:.2f}"))
        if rng.random() < (0.7 if status == "refunded" else 0.08):
            topic = rng.choice(list(TOPICS))
            hours = max(1, round(rng.lognormvariate(0, 0.5) * TOPICS[topic]))
            rating = min(5, max(1, round(rng.gauss(5 - hours / 15, 0.8))))
            opened = min(LAST_DAY, day + timedelta(rng.randint(1, 6)))
            tickets.append((len(tickets) + 1, order, opened, topic, hours, rating))

write("customers", "customer_id customer_name country segment signup_date", customers)
write("products", "product_id product_name category price", products)
write("orders", "order_id customer_id order_date status channel", orders)
write("order_items", "order_id product_id quantity amount", items)
write("tickets", "ticket_id order_id opened_date topic hours_to_resolve rating", tickets)
