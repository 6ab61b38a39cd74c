"""The `turnda` command."""
