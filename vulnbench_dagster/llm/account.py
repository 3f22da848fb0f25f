"""One model's spending under the budgets of a run. Whoever sends a call goes through here.

    with account.attempt(origin, characters) as attempt:     # raises OverBudget
        ...send...
        attempt.settle(Use(input_tokens, output_tokens))     # or attempt.release(), if it was turned down

An attempt that ends with neither, as by a timeout or a kill, counts at its forecast size.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from vulnbench_dagster.core.errors import ModelUnavailable
from vulnbench_dagster.llm.budget import Budget, Hold, OverBudget
from vulnbench_dagster.llm.forecast import CHARACTERS_PER_TOKEN, Forecast
from vulnbench_dagster.llm.orders import Origin
from vulnbench_dagster.llm.prices import Price, Use


@dataclass
class Attempt:
    used: Use | None = None
    reply_characters: int = 0
    is_billed: bool = True

    def settle(self, used: Use | None, reply_characters: int = 0) -> None:
        """`used` is None when the server reports no tokens. The reply's length is then a least size."""
        self.used, self.reply_characters = used, reply_characters

    def release(self) -> None:
        self.is_billed = False


class Account:
    def __init__(self, budget: Budget, price: Price, forecast: Callable[[], Forecast]) -> None:
        self.budget = budget
        self.price = price
        self._open_forecast = forecast
        self._first = threading.Lock()
        self._has_tried = False

    @cached_property
    def is_limited(self) -> bool:
        """Whether a budget applies. None does to a model that is known to be free."""
        return self.budget.is_set and self.price.typical != 0

    @cached_property
    def forecast(self) -> Forecast:
        return self._open_forecast()

    def check_price(self) -> None:
        if self.is_limited and self.price.typical is None:
            raise ModelUnavailable(
                f"The price of {self.price.model} is unknown, so a budget cannot be kept. "
                "Give its input and output price in resources/prices.toml."
            )

    @contextmanager
    def attempt(self, origin: Origin, characters: int, longest_reply: int | None = None) -> Iterator[Attempt]:
        """Around one request. `longest_reply` is its `max_tokens`, when that is not the model's setting."""
        attempt = Attempt()
        if not self.is_limited:
            yield attempt
            return
        self.check_price()
        with self._alone_at_first():
            longest = longest_reply or self.price.provider.options.max_tokens
            use = self.forecast.of(characters, origin.condition)
            use = replace(use, output_tokens=min(use.output_tokens, longest))
            hold = self.budget.reserve(origin, self.price, use, replace(use, output_tokens=longest))
            try:
                yield attempt
            finally:
                self._has_tried |= attempt.is_billed
                if attempt.used:
                    self.forecast.learn(characters, origin.condition, attempt.used)
                if attempt.is_billed:
                    hold.settle(attempt.used or unreported(use, attempt.reply_characters))
                else:
                    hold.release()

    def reserve_batched(self, origin: Origin, characters: int, id: str, *, is_first: bool) -> Hold:
        """A whole batch is in flight at once, so until the model has answered, replies count as longest.

        Where not even one such call fits, the first goes on the usual forecast.
        """
        self.check_price()
        longest = self.forecast.of(characters, origin.condition, self.price.provider.options.max_tokens)
        try:
            return self.budget.reserve(origin, self.price, replace(longest, is_batched=True), id=id)
        except OverBudget:
            if not is_first:
                raise
        usual = self.forecast.of(characters, origin.condition)
        return self.budget.reserve(origin, self.price, replace(usual, is_batched=True), id=id)

    @contextmanager
    def _alone_at_first(self) -> Iterator[None]:
        """The first reply corrects the forecast before many calls rest on it."""
        with ExitStack() as stack:
            stack.enter_context(self._first)
            if self._has_tried:
                stack.close()
            yield


def unreported(forecast: Use, reply_characters: int) -> Use:
    """A server that reports no token counts still sends a bill."""
    written = round(reply_characters / CHARACTERS_PER_TOKEN)
    return replace(forecast, output_tokens=max(forecast.output_tokens, written))
