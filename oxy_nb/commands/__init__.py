"""The work behind `oxy-nb` and `%oxy` that goes beyond one method of `Project`."""
