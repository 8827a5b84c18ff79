"""`oxy-nb test`: the tests that a project holds for its agents and workflows."""
