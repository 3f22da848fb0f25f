import pytest


@pytest.fixture
def priced(workspace, provider):
    """Each call to a model `one` or `two` costs a cent: 100 tokens at $50 a million and 10 at $500."""
    specs = ("api:anthropic:one", "api:openai:one", "local:one", "local:two")
    tables = (f'["{spec}"]\ninput = 50\noutput = 500\n' for spec in specs)
    (workspace.resources / "prices.toml").write_text("".join(tables))
