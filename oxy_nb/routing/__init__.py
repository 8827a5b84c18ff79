"""The router: its strategies, the near-miss guard and the ledger."""
