"""An agent: its instructions, its loop and its tools."""
