"""Builds the control-flow graph of each scope of a syntax tree."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from vulnbench_dagster.analysis.flow.graph import Scope, Step
from vulnbench_dagster.analysis.flow.scopes import code_of, is_comment, node_types, scope_of, set_aside
from vulnbench_dagster.analysis.flow.variables import accesses_of
from vulnbench_dagster.analysis.languages import text_of

Ends = list[tuple[Step, str]]
"""Edges that still lack a destination: the step that each leaves, and when."""

_BLOCKS = node_types(
    """block statement_block compound_statement colon_block block_statement statement else_clause
    finally_clause static_initializer enum_body_declarations"""
)
_LOOPS = frozenset(
    {"while_statement", "for_statement", "for_in_statement", "enhanced_for_statement", "foreach_statement"}
)
_CASES = node_types(
    """switch_block_statement_group switch_rule switch_case switch_default case_statement default_statement
    case_clause"""
)
_CATCHES = frozenset({"catch_clause", "except_clause"})
_JUMPS = {
    "break_statement": "break",
    "continue_statement": "continue",
    "return_statement": "return",
    "exit_statement": "return",
    "throw_statement": "throw",
    "raise_statement": "throw",
    "revert_statement": "throw",
}
# Statements that a grammar reads as plain expressions, by their first word.
_JUMPS_BY_WORD = {
    "php": {"die": "return", "exit": "return", "throw": "throw"},
    "solidity": {"throw": "throw"},
}
_CHECKS_BY_WORD = {"solidity": ("require", "assert")}


def build_scopes(root: Node, grammar: str) -> list[Scope]:
    """Every scope of a file, each after the one that holds it."""
    scopes = []
    pending: deque[tuple[Node, Scope | None]] = deque([(root, None)])
    while pending:
        node, outer = pending.popleft()
        kind, body = scope_of(node) or ("file", node)
        scope = Scope(kind, node.start_point.row + 1, node.end_point.row + 1, outer)
        builder = _Builder(grammar, scope)
        entry = [(builder.step("entry", node, [], before=body), "")] if outer else []
        ends = builder.sequence(body.named_children, entry)
        _connect(ends + [end for jump in builder.jumps for end in jump.ends], None)
        scopes.append(scope)
        pending.extend((inner, scope) for inner in builder.inner_scopes)
    return scopes


@dataclass(frozen=True)
class _Jump:
    """Control that has left the normal order, and waits for the statement that takes it."""

    kind: str
    ends: Ends
    target: str = ""
    """A label, or in PHP a number of levels."""


@dataclass
class _Builder:
    """Each method for a statement takes the edges that enter it and returns those that leave it."""

    grammar: str
    scope: Scope
    jumps: list[_Jump] = field(default_factory=list)
    inner_scopes: list[Node] = field(default_factory=list)
    open_tries: int = 0

    def step(self, kind: str, node: Node, ends: Ends, before: Node | None = None) -> Step:
        end = before.start_byte if before else node.end_byte
        step = Step(kind, node.start_point.row + 1, code_of(node, end), accesses_of(node, end))
        self.scope.steps.append(step)
        self.inner_scopes += filter(scope_of, set_aside(node, end))
        _connect(ends, step)
        if self.open_tries and kind not in ("throw", "catch"):
            self.jumps.append(_Jump("throw", [(step, "on error")]))
        return step

    def sequence(self, nodes: list[Node], ends: Ends) -> Ends:
        for node in nodes:
            ends = self.statement(node, ends)
        return ends

    def statement(self, node: Node, ends: Ends, label: str = "") -> Ends:
        if is_comment(node) or node.type in ("empty_statement", ";"):
            return ends
        if scope_of(node):
            self.inner_scopes.append(node)
            return ends
        if node.type in _BLOCKS:
            return self.sequence(node.named_children, ends)
        if node.type in _LOOPS and _bodies(node):
            return self.loop(node, ends, label)
        match node.type:
            case "if_statement":
                return self.branch(node, ends)
            case "do_statement" | "do_while_statement":
                return self.do_loop(node, ends, label)
            case "switch_statement" | "switch_expression" | "match_statement":
                return self.switch(node, ends)
            case "try_statement" | "try_with_resources_statement":
                return self.attempt(node, ends)
            case "labeled_statement":
                mark, name = len(self.jumps), text_of(node.children[0])
                return self.statement(node.children[-1], ends, name) + self.take(mark, "break", [name])
            case "with_statement" | "synchronized_statement" | "namespace_definition" if _bodies(node):
                return self.sequence(_bodies(node), [(self.head("", node, ends), "")])
        return self.simple(node, ends)

    def head(self, kind: str, node: Node, ends: Ends) -> Step:
        return self.step(kind, node, ends, before=next(iter(_bodies(node)), None))

    def simple(self, node: Node, ends: Ends) -> Ends:
        word = _first_word(node) if node.type == "expression_statement" else ""
        if word in _CHECKS_BY_WORD.get(self.grammar, ()):
            check = self.step("check", node, ends)
            self.jumps.append(_Jump("throw", [(check, "false")]))
            return [(check, "true")]
        kind = _JUMPS.get(node.type) or _JUMPS_BY_WORD.get(self.grammar, {}).get(word, "")
        step = self.step(kind, node, ends)
        if not kind:
            return [(step, "")]
        target = step.code.removeprefix(kind).strip(" ;") if kind in ("break", "continue") else ""
        self.jumps.append(_Jump(kind, [(step, "")], target))
        return []

    def branch(self, node: Node, ends: Ends) -> Ends:
        taken: Ends = []
        arms = _bodies(node) + node.children_by_field_name("alternative")
        for arm in [node, *arms[1:]]:
            if arm is node or arm.type in ("elif_clause", "else_if_clause"):
                test = self.head("branch", arm, ends)
                taken += self.sequence(_bodies(arm)[:1], [(test, "true")])
                ends = [(test, "false")]
            else:
                ends = self.statement(arm, ends)
        return taken + ends

    def loop(self, node: Node, ends: Ends, label: str) -> Ends:
        starts = _fields(node, "init", "initial", "initializer", "initialize")
        updates = _fields(node, "update", "increment")
        conditions = [part for part in _fields(node, "condition") if text_of(part) != ";"]
        ends = self.sequence(starts, ends)
        is_counted = bool(starts or updates) and bool(conditions)
        test = self.step("loop", conditions[0], ends) if is_counted else self.head("loop", node, ends)
        mark = len(self.jumps)
        ends = self.sequence(_bodies(node), [(test, "true")]) + self.take(mark, "continue", ["", label])
        _connect(self.sequence(updates, ends), test)
        breaks = self.leave(mark)
        return self.sequence(_fields(node, "alternative"), [(test, "false")]) + breaks

    def do_loop(self, node: Node, ends: Ends, label: str) -> Ends:
        start, mark = self.head("", node, ends), len(self.jumps)
        ends = self.sequence(_bodies(node), [(start, "")]) + self.take(mark, "continue", ["", label])
        test = self.step("loop", _fields(node, "condition")[0], ends)
        _connect([(test, "true")], start)
        return [(test, "false"), *self.leave(mark)]

    def switch(self, node: Node, ends: Ends) -> Ends:
        choice, mark = self.head("switch", node, ends), len(self.jumps)
        unmatched: Ends = [(choice, "no match")]
        done: Ends = []
        falling: Ends = []
        for case in _bodies(node)[0].named_children:
            if case.type not in _CASES:
                continue
            body = _after_colon(case)
            step = self.step("case", case, [(choice, ""), *falling], before=next(iter(body), None))
            if step.code.startswith(("default", "case _:")):
                unmatched = []
            falling = self.sequence(body, [(step, "")])
            if case.type in ("switch_rule", "case_clause"):
                done, falling = done + falling, []
        if self.grammar == "php":
            done += self.take(mark, "continue", [""])
        # In Python a `break` belongs to the loop around the `match`.
        return done + falling + unmatched + ([] if self.grammar == "python" else self.leave(mark))

    def attempt(self, node: Node, ends: Ends) -> Ends:
        clauses = node.named_children
        cleanups = [clause for clause in clauses if clause.type == "finally_clause"]
        mark = len(self.jumps)
        self.open_tries += len(cleanups)
        ends = self.guarded(node, ends)
        raised = self.take(mark, "throw", [""])
        if self.grammar == "solidity":
            ends = self.sequence(_bodies(node), ends)
        ends = self.sequence([clause for clause in clauses if clause.type == "else_clause"], ends)
        for clause in clauses:
            if clause.type in _CATCHES:
                body = (_bodies(clause) or clause.named_children)[-1]
                catch = self.step("catch", clause, raised, before=body)
                ends = ends + self.statement(body, [(catch, "caught")])
                raised = [(catch, "not caught")]
        self.jumps.append(_Jump("throw", raised))
        self.open_tries -= len(cleanups)
        return self.cleanup(cleanups[0], ends, mark) if cleanups else ends

    def guarded(self, node: Node, ends: Ends) -> Ends:
        """The part of a `try` whose errors its clauses catch: in Solidity, only the call in its head."""
        self.open_tries += 1
        ends = [(self.head("try", node, ends), "")]
        if self.grammar != "solidity":
            ends = self.sequence(_bodies(node), ends)
        self.open_tries -= 1
        return ends

    def cleanup(self, clause: Node, ends: Ends, mark: int) -> Ends:
        """Every way out of a `try` passes through its `finally`, and then goes on as before."""
        waiting = self.jumps[mark:]
        del self.jumps[mark:]
        entering = ends + [end for jump in waiting for end in jump.ends]
        start = self.step("finally", clause, entering, before=clause.named_children[-1])
        leaving = self.statement(clause, [(start, "")])
        for kind, target in dict.fromkeys((jump.kind, jump.target) for jump in waiting):
            self.jumps.append(_Jump(kind, [(step, f"after {kind}") for step, _ in leaving], target))
        return leaving if ends else []

    def take(self, mark: int, kind: str, targets: Collection[str]) -> Ends:
        """Claim the jumps of one kind that were made since `mark`."""
        taken, others = [], []
        for jump in self.jumps[mark:]:
            if jump.kind == kind and jump.target in targets:
                taken += jump.ends
            else:
                others.append(jump)
        self.jumps[mark:] = others
        return taken

    def leave(self, mark: int) -> Ends:
        """Claim the breaks of a loop or a switch. PHP's `break 2` goes on as a `break`."""
        breaks = self.take(mark, "break", ["", "1"])
        for index, jump in enumerate(self.jumps[mark:], mark):
            if jump.target.isdecimal():
                self.jumps[index] = replace(
                    jump, target="" if jump.target == "2" else str(int(jump.target) - 1)
                )
        return breaks


def _connect(ends: Ends, destination: Step | None) -> None:
    for step, when in ends:
        if (when, destination) not in step.edges:
            step.edges.append((when, destination))


def _fields(node: Node, *names: str) -> list[Node]:
    return [child for name in names for child in node.children_by_field_name(name) if child.is_named]


def _bodies(node: Node) -> list[Node]:
    return _fields(node, "consequence", "body")


def _after_colon(case: Node) -> list[Node]:
    colon = next((child for child in case.children if child.type in (":", "->", ";")), case)
    return [child for child in case.named_children if child.start_byte >= colon.end_byte]


def _first_word(node: Node) -> str:
    while node.children:
        node = node.children[0]
    return text_of(node)
