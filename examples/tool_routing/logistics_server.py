"""An MCP server with made-up data. oxy-nb starts it for a question, and ends it afterwards."""

from mcp.server.mcpserver import MCPServer

PARCELS = {"P-1001": "delivered in Lyon", "P-1002": "waiting at customs in Rotterdam"}
STOCK = {"helmet": 42, "chain": 7, "saddle": 0}

server = MCPServer("logistics")


@server.tool()
def track_parcel(number: str) -> str:
    """Say where a parcel is now, given its tracking number."""
    return PARCELS.get(number.upper(), "No parcel has this number.")


@server.tool()
def stock_level(product: str) -> str:
    """Count the units of a product in the warehouse."""
    name = product.lower().removesuffix("s")
    return f"{STOCK[name]} in stock" if name in STOCK else f"We stock only {', '.join(STOCK)}."


@server.tool()
def shipping_cost(kilograms: float) -> str:
    """Quote the price of sending a package of this weight."""
    return f"{4.5 + 1.2 * kilograms:.2f} EUR"


if __name__ == "__main__":
    server.run()
