"""Single calls through a provider, with its retries and with no journal."""

from vulnbench_dagster.core.chat import Call, Message, Request, Tool
from vulnbench_dagster.llm.orders import Order
from vulnbench_dagster.llm.replies import Reply, schema_of
from vulnbench_dagster.llm.sender import Sender
from vulnbench_dagster.plumbing.secrets import Keys
from vulnbench_dagster.providers import providers
from vulnbench_dagster.providers.options import Options


class Answer(Reply):
    word: str


ANSWER = '{"word": "é\u0085"}'
QUESTION = Request(
    (Message("system", "Reply in JSON."), Message("user", "Look at app.py.")), schema_of(Answer)
)
READ = Tool("read_file", "Reads.", {"type": "object", "properties": {"path": {"type": "string"}}})


def sender(prefix, name="one", keys=None, **options):
    options = Options(**{"backoff": 0, "attempts": 2} | options)
    return Sender(providers()[prefix].open(name, options, Keys(keys)), 1)


def call(through, request=QUESTION):
    """The line that the journal would get."""
    names = dict.fromkeys(("key", "model", "model_identity", "target", "condition", "unit"), "")
    order = Order(request, Answer, Call(**names, repeat=1, request={}, status="failed"))
    sent = through.send(request, 1)
    return order.settled(sent.outcome, attempts=sent.attempts, lost_attempts=sent.lost_attempts)


def in_turn(*replies):
    """A script that gives these replies, and then the last one for ever."""
    left = list(replies)
    return lambda asked: left.pop(0) if len(left) > 1 else left[0]
