"""Makes forecasts fit the stand-in provider, whose calls take 100 + 10 tokens whatever their length."""

from vulnbench_dagster.llm.forecast import Forecast
from vulnbench_dagster.llm.prices import Use


def foresee_exactly(monkeypatch):
    monkeypatch.setattr(Forecast, "of", lambda *_: Use(100, 10))
