"""Has a model suggest verdicts on the claims that no person has decided."""

from vulnbench_dagster.core.chat import Message
from vulnbench_dagster.core.claims import Decision
from vulnbench_dagster.core.evaluation import new_id
from vulnbench_dagster.core.findings import UnitError
from vulnbench_dagster.llm.prompts import prompt, quoted
from vulnbench_dagster.llm.replies import Reply
from vulnbench_dagster.llm.session import Session
from vulnbench_dagster.review.claims_desk import Case, ClaimsDesk
from vulnbench_dagster.review.desk import Answer, Card

_LONGEST_NOTE = 1000


class Suggestion(Reply):
    explanation: str
    verdict: Decision


def suggest(desk: ClaimsDesk, session: Session) -> tuple[int, list[str]]:
    """Returns the number of suggestions, and why others could not be had."""
    state = desk.state()
    # Like a detector, it is sent only the user's own code: a report may name any file.
    readable = {*desk.corpus.files, *desk.corpus.companions}
    cases = (case for case in state.open.values() if _is_free(case) and case.spot.place in readable)
    questions = {case.id: _question(desk.card_of(case, state)) for case in cases}
    replies = session.map(list(questions), lambda id, ask: ask(questions[id], Suggestion))
    made = 0
    with desk.changing(new_id()) as verdicts:
        state = desk.state()  # a person may have gone on meanwhile
        for id, reply in replies.items():
            if isinstance(reply, Suggestion) and id in state.open and _is_free(state.open[id]):
                answer = Answer(id=id, verdict=reply.verdict, note=reply.explanation[:_LONGEST_NOTE])
                said = (session.model.name, answer.verdict, answer.note)
                if not any((each.by, each.verdict, each.note) == said for each in state.open[id].earlier):
                    desk.apply(answer, state, verdicts, session.model.name)
                made += 1
    return made, [each.reason for each in replies.values() if isinstance(each, UnitError)]


def _is_free(case: Case) -> bool:
    """A person's verdict on code that has changed is for a person to renew."""
    return all(each.model_labelled for each in case.earlier)


def _question(card: Card) -> list[Message]:
    code = "\n".join(
        f"{'>' if is_claimed else ' '}{number:4}| {text}" for number, text, is_claimed in card.code
    )
    parts = (quoted("CLAIM", "\n".join([card.heading, *card.words])), quoted("SOURCE", code))
    return [Message("system", prompt(__file__, "suggest.txt")), Message("user", "\n\n".join(parts))]
