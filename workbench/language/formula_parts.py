"""The parts of a formula beside its outcome and terms, in the syntax of stats, lme4 and fixest.

y ~ w + offset(log(t)) + (1 + w | g) | fe1 + fe2^fe3 | x ~ z
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from workbench.errors import UserError, quote_text
from workbench.language.parser import Parser
from workbench.language.tree import BINARY_PRECEDENCE, Expr, Number, deparse, find_variable_names

type SignedOperand = tuple[str, Expr]  # "+" or "-", and what it adds or removes
type _NodeFormatter = Callable[[Expr], str]


class FormulaPart(StrEnum):
    OFFSET = "offset"
    RANDOM_TERMS = "random terms"
    FIXED_EFFECTS = "fixed effects"
    INSTRUMENTS = "instruments"


def format_operands(operands: Sequence[SignedOperand], format_node: _NodeFormatter) -> str:
    text = " ".join(f"{sign} {format_node(operand)}" for sign, operand in operands)
    return text.removeprefix("+ ") or "1"


def _format_sum(nodes: Sequence[Expr], format_node: _NodeFormatter) -> str:
    return " + ".join(map(format_node, nodes)) or "1"


@dataclass(frozen=True)
class RandomTerm:
    effects: tuple[SignedOperand, ...]
    group: Expr
    is_correlated: bool = True

    def format_text(self, format_node: _NodeFormatter) -> str:
        bar = "|" if self.is_correlated else "||"
        return f"({format_operands(self.effects, format_node)} {bar} {format_node(self.group)})"


@dataclass(frozen=True)
class FormulaParts:
    offsets: tuple[Expr, ...] = ()
    random_terms: tuple[RandomTerm, ...] = ()
    fixed_effects: tuple[Expr, ...] = ()
    instrumented: tuple[Expr, ...] = ()
    instruments: tuple[Expr, ...] = ()

    def format_parts(self, format_node: _NodeFormatter = deparse) -> dict[FormulaPart, str]:
        """Return the text of each part that is present."""
        texts = {
            FormulaPart.OFFSET: " + ".join(f"offset({format_node(node)})" for node in self.offsets),
            FormulaPart.RANDOM_TERMS: " + ".join(
                term.format_text(format_node) for term in self.random_terms
            ),
            FormulaPart.FIXED_EFFECTS: " + ".join(map(format_node, self.fixed_effects)),
            FormulaPart.INSTRUMENTS: " ~ ".join(
                _format_sum(nodes, format_node) for nodes in (self.instrumented, self.instruments)
            )
            if self.instrumented
            else "",
        }
        return {part: text for part, text in texts.items() if text}

    def format_suffix(self, format_node: _NodeFormatter = deparse) -> str:
        """Return the text that follows the terms."""
        return "".join(
            f" {'+' if part in (FormulaPart.OFFSET, FormulaPart.RANDOM_TERMS) else '|'} {text}"
            for part, text in self.format_parts(format_node).items()
        )

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return (
            *self.offsets,
            *(effect for term in self.random_terms for _, effect in term.effects),
            *(term.group for term in self.random_terms),
            *self.fixed_effects,
            *self.instrumented,
            *self.instruments,
        )

    def remove_part(self, part: FormulaPart) -> FormulaParts:
        match part:
            case FormulaPart.OFFSET:
                return replace(self, offsets=())
            case FormulaPart.RANDOM_TERMS:
                return replace(self, random_terms=())
            case FormulaPart.FIXED_EFFECTS:
                return replace(self, fixed_effects=())
            case FormulaPart.INSTRUMENTS:
                return replace(self, instrumented=(), instruments=())

    def remove_column(self, name: str) -> FormulaParts:
        """Remove what reads column `name`. A predictor stays instrumented, even by nothing."""

        def is_retained(node: Expr) -> bool:
            return name not in find_variable_names(node)

        instrumented = tuple(filter(is_retained, self.instrumented))
        return FormulaParts(
            tuple(filter(is_retained, self.offsets)),
            tuple(
                replace(term, effects=tuple(pair for pair in term.effects if is_retained(pair[1])))
                for term in self.random_terms
                if is_retained(term.group)
            ),
            tuple(filter(is_retained, self.fixed_effects)),
            instrumented,
            tuple(filter(is_retained, self.instruments)) if instrumented else (),
        )

    def replace_slope(self, old: Expr, new: Expr) -> FormulaParts:
        """Make a random slope follow its predictor's transformation."""
        terms = (
            replace(
                term,
                effects=tuple((sign, new if node == old else node) for sign, node in term.effects),
            )
            for term in self.random_terms
        )
        return replace(self, random_terms=tuple(terms))


def _parse_operand(parser: Parser) -> Expr:
    return parser.parse_subexpression(BINARY_PRECEDENCE["+"])


def _require_variable(node: Expr, part: FormulaPart) -> Expr:
    if not find_variable_names(node):
        raise UserError(f"{quote_text(deparse(node))} in the {part} is not a variable.")
    return node


def _parse_sum(parser: Parser, part: FormulaPart) -> tuple[Expr, ...]:
    nodes = [_parse_operand(parser)]
    while parser.accept_symbol("+"):
        nodes.append(_parse_operand(parser))
    if nodes == [Number(1)] and part == FormulaPart.INSTRUMENTS:
        return ()
    return tuple(dict.fromkeys(_require_variable(node, part) for node in nodes))


def _parse_random_term(parser: Parser) -> RandomTerm:
    parser.accept_symbol("(")
    effects = [(parser.accept_symbol("-") or "+", _parse_operand(parser))]
    while sign := parser.accept_symbol("+", "-"):
        effects.append((sign, _parse_operand(parser)))
    is_correlated = parser.require_bar() == "|"
    group = _require_variable(_parse_operand(parser), FormulaPart.RANDOM_TERMS)
    parser.require_closing_parenthesis()
    return RandomTerm(tuple(effects), group, is_correlated)


def parse_right_side(parser: Parser) -> tuple[list[SignedOperand], FormulaParts]:
    """Parse what follows the ~, up to the first token that does not belong to it."""
    operands: list[SignedOperand] = []
    offsets, random_terms = [], []
    sign = "" if parser.is_at_end else parser.accept_symbol("-") or "+"
    while sign:
        if sign == "+" and parser.accept_call("offset"):
            offsets.append(_require_variable(parser.parse_subexpression(), FormulaPart.OFFSET))
            parser.require_closing_parenthesis()
        elif sign == "+" and parser.is_at_parenthesized_bar:
            random_terms.append(_parse_random_term(parser))
        else:
            operands.append((sign, _parse_operand(parser)))
        sign = parser.accept_symbol("+", "-")
    parts = FormulaParts(tuple(offsets), tuple(dict.fromkeys(random_terms)))
    while not parts.instrumented and parser.accept_symbol("|"):
        nodes = _parse_sum(parser, FormulaPart.FIXED_EFFECTS)
        if parser.accept_symbol("~"):
            instruments = _parse_sum(parser, FormulaPart.INSTRUMENTS)
            parts = replace(parts, instrumented=nodes, instruments=instruments)
        elif parts.fixed_effects:
            raise UserError(
                "A formula has one list of fixed effects. Join them with +, as in y ~ x | a + b."
            )
        else:
            parts = replace(parts, fixed_effects=nodes)
    return operands, parts
