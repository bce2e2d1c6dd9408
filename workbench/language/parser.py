"""Parses text to a syntax tree with R's operator precedence. No input is evaluated here."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from workbench.errors import UserError, format_count, quote_text, suggest_alternative
from workbench.language.arguments import normalize_random_call, parse_flag
from workbench.language.functions import FUNCTIONS, RANDOM_FUNCTIONS, ROW_COUNT
from workbench.language.tree import (
    BINARY_PRECEDENCE,
    UNARY_PRECEDENCE,
    Call,
    Expr,
    Logical,
    Name,
    Number,
    Text,
)

MAX_DEPTH = 100

_TOKEN_PATTERN = re.compile(
    r"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)
    | (?P<name>(?:[^\W\d]|\.)[\w.]*)
    | (?P<backtick_name>`(?:[^`\\]|\\.)+`)
    | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<symbol>%in%|%/%|%%|\*\*|&&|\|\||[=!<>]=|[-+*/^:<>&|!()~,=])
    | (?P<other>\S))""",
    re.VERBOSE | re.DOTALL,
)
_UNICODE_OPERATORS = {"−": "-", "–": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_OPERATOR_ALIASES = {"**": "^", "&&": "&", "||": "|", **_UNICODE_OPERATORS}
_CONSTANTS: dict[str, Expr] = {
    "TRUE": Logical(True),
    "FALSE": Logical(False),
    **dict.fromkeys(("NA", "NA_real_", "NA_integer_", "NA_character_"), Logical(None)),
    "Inf": Number(math.inf),
}
_UNSUPPORTED_FUNCTION_HINTS = {
    "poly": "Write each power as a term: x + I(x^2).",
    "rowMeans": "Use row_mean(a, b, …).",
    "rowSums": "Use row_sum(a, b, …).",
    "cut": "Use Data ▸ Bin, or ifelse().",
    "offset": "In a formula, add it as a term of its own: y ~ x + offset(z).",
    **dict.fromkeys(("n", "nrow"), "A random function takes n() as its count: rnorm(n())."),
    "ln": "log(x) is the natural logarithm.",
}
_UNEXPECTED_TOKEN_HINTS = {
    "=": " To compare, write ==.",
    ")": " Check the parentheses.",
    "and": " Write & for “and”.",
    "or": " Write | for “or”.",
}


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    spelling: str = field(default="", compare=False)  # before `_OPERATOR_ALIASES` is applied


_END_TOKEN = Token("end", "")


def _unescape_token(token: str) -> str:
    """Strip the enclosing quotes from `token` and decode its backslash escapes."""

    def decode_escape(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "t": "\t"}.get(code, code)

    return re.sub(r"\\(x[0-9a-fA-F]{2}|.)", decode_escape, token[1:-1], flags=re.DOTALL)


def _tokenize_source(source: str) -> list[Token]:
    tokens = []
    for match in _TOKEN_PATTERN.finditer(source.rstrip()):
        kind = match.lastgroup or "other"
        text = match[kind]
        if text in _OPERATOR_ALIASES:
            kind, text = "symbol", _OPERATOR_ALIASES[text]
        if kind == "other":
            if text in "\"'`":
                raise UserError(
                    f"The quote character {text} is not closed in {quote_text(source)}."
                )
            if text == "$":
                raise UserError(
                    f"In {quote_text(source)}, write each variable’s name alone, with no $."
                )
            raise UserError(
                f"The character {quote_text(text)} is not valid in {quote_text(source)}. Put names "
                "that "
                "contain special characters between backticks (`my name`) and text between "
                'straight quotes ("text").'
            )
        tokens.append(Token(kind, text, match[0].strip()))
    return tokens


class Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        # The next token is last. Two sentinels allow two tokens of lookahead.
        self._token_stack = [_END_TOKEN, _END_TOKEN, *reversed(_tokenize_source(source))]

    def accept_symbol(self, *symbols: str) -> str:
        """Consume and return the next token if it is in `symbols`; otherwise return ""."""
        token = self._token_stack[-1]
        return (
            self._token_stack.pop().text if token.kind == "symbol" and token.text in symbols else ""
        )

    def accept_call(self, name: str) -> bool:
        """Consume `name` and an opening parenthesis if they are next."""
        if is_call := self._token_stack[-2:] == [Token("symbol", "("), Token("name", name)]:
            del self._token_stack[-2:]
        return is_call

    def require_bar(self) -> str:
        """Consume the next token and return its spelling, "|" or "||"."""
        spelling = self._token_stack[-1].spelling
        if not self.accept_symbol("|"):
            raise self._create_unexpected_token_error("a |")
        return spelling

    @property
    def is_at_parenthesized_bar(self) -> bool:
        """Whether a parenthesis opens next and directly contains a |, as in (1 | g)."""
        depth = 0
        for token in reversed(self._token_stack):
            symbol = token.text if token.kind == "symbol" else ""
            depth += (symbol == "(") - (symbol == ")")
            if depth <= 0:
                break
            if depth == 1 and symbol == "|":
                return True
        return False

    @property
    def is_at_end(self) -> bool:
        return self._token_stack[-1] is _END_TOKEN

    def require_end(self) -> None:
        if not self.is_at_end:
            raise self._create_unexpected_token_error("an operator such as +")

    def parse_subexpression(self, min_precedence: int = 0, depth: int = 0) -> Expr:
        """Parse an expression whose binary operators have precedence above `min_precedence`."""
        left = self._parse_operand(depth)
        follows_comparison = False
        while (token := self._token_stack[-1]).kind == "symbol":
            precedence = BINARY_PRECEDENCE.get(token.text, 0)
            if precedence <= min_precedence:
                break
            self._token_stack.pop()
            if precedence == BINARY_PRECEDENCE["<"] and follows_comparison:
                raise UserError(
                    f"{quote_text(self.source)} chains two comparisons. Join them with &, "
                    "as in 1 < x & x < 5."
                )
            follows_comparison = precedence == BINARY_PRECEDENCE["<"]
            depth += 1
            is_right_associative = token.text == "^"
            right = self.parse_subexpression(
                precedence - 1 if is_right_associative else precedence, depth
            )
            left = Call(token.text, (left, right))
        if _compute_tree_height(left) > MAX_DEPTH:
            raise self._create_depth_error()
        return left

    def _create_depth_error(self) -> UserError:
        return UserError(
            f"The expression is nested more than {MAX_DEPTH} levels deep. "
            "Split it into steps, or use row_sum() for a long sum."
        )

    def _create_unexpected_token_error(self, expected: str) -> UserError:
        token = self._token_stack[-1]
        if token is _END_TOKEN:
            return UserError(f"{quote_text(self.source)} ends where {expected} is expected.")
        hint = _UNEXPECTED_TOKEN_HINTS.get(token.text.lower(), "")
        if not hint and token.kind in ("name", "number"):
            hint = " Put a name that contains spaces between backticks: `my name`."
        return UserError(
            f"{quote_text(self.source)} has {quote_text(token.text)} where {expected} is "
            f"expected.{hint}"
        )

    def _parse_operand(self, depth: int) -> Expr:
        if depth > MAX_DEPTH:
            raise self._create_depth_error()
        if sign := self.accept_symbol(*UNARY_PRECEDENCE):
            return Call(sign, (self.parse_subexpression(UNARY_PRECEDENCE[sign], depth + 1),))
        if self.accept_symbol("("):
            inner_node = self.parse_subexpression(0, depth + 1)
            self.require_closing_parenthesis()
            return Call("(", (inner_node,))
        if self._token_stack[-1].kind in ("symbol", "end"):
            raise self._create_unexpected_token_error("a variable or a value")
        token = self._token_stack.pop()
        if token.kind == "number":
            return Number(float(token.text.rstrip("L")))
        if token.kind == "text":
            return Text(_unescape_token(token.text))
        if token.kind == "backtick_name":
            return Name(_unescape_token(token.text))
        if self.accept_symbol("("):
            return self._parse_call(token.text, depth + 1)
        return _CONSTANTS.get(token.text, Name(token.text))

    def require_closing_parenthesis(self) -> None:
        if not self.accept_symbol(")"):
            raise self._create_unexpected_token_error("a closing parenthesis")

    def _accept_row_count(self) -> bool:
        """Consume an argument that is `n()`."""
        texts = [token.text for token in self._token_stack[-4:]][::-1]
        if is_row_count := texts[:3] == ["n", "(", ")"] and texts[3:] in ([","], [")"]):
            del self._token_stack[-3:]
        return is_row_count

    def _parse_random_call(self, name: str, depth: int) -> Call:
        function, unnamed, named = FUNCTIONS[name], list[Expr](), dict[str, Expr]()
        has_argument = self._token_stack[-1] != Token("symbol", ")")
        while has_argument:
            key = self._accept_argument_name(name, function.parameters, named)
            value = ROW_COUNT if self._accept_row_count() else self.parse_subexpression(0, depth)
            if key:
                named[key] = value
            else:
                unnamed.append(value)
            has_argument = bool(self.accept_symbol(","))
        self.require_closing_parenthesis()
        return normalize_random_call(Call(name, tuple(unnamed), tuple(named.items())))

    def _accept_argument_name(
        self, function_name: str, parameters: Collection[str], used_names: Collection[str]
    ) -> str:
        """Consume `name =` and return the name, or return "" if the argument has none."""
        if self._token_stack[-1].kind != "name" or self._token_stack[-2] != Token("symbol", "="):
            return ""
        key, _ = self._token_stack.pop().text, self._token_stack.pop()
        if key not in parameters or key in used_names:
            raise UserError(
                f"The named argument {quote_text(key)} of {function_name}() is unsupported or "
                f"repeated. Usage: {FUNCTIONS[function_name].usage}."
            )
        return key

    def _parse_call(self, name: str, depth: int) -> Call:
        if name in RANDOM_FUNCTIONS:
            return self._parse_random_call(name, depth)
        if name not in FUNCTIONS:
            hint = _UNSUPPORTED_FUNCTION_HINTS.get(name) or suggest_alternative(name, FUNCTIONS)
            raise UserError(
                f"{quote_text(name)} is not a function that expressions support. {hint}"
            )
        function = FUNCTIONS[name]
        arguments: list[Expr] = []
        options: dict[str, Expr] = {}
        while True:
            named_parameters = (*function.parameters[1:], *function.flag_parameters)
            if key := self._accept_argument_name(name, named_parameters, options):
                options[key] = self.parse_subexpression(0, depth)
            else:
                arguments.append(self.parse_subexpression(0, depth))
            if not self.accept_symbol(","):
                break
        self.require_closing_parenthesis()
        for key in options.keys() & set(function.flag_parameters):
            options[key] = parse_flag(name, key, options[key])
        if options.get("na.rm") == Logical(False):
            raise UserError(f"{name}() always skips missing values. Remove na.rm = FALSE.")
        argument_count = (
            len(arguments) + len(options) - len(options.keys() & set(function.flag_parameters))
        )
        is_variadic = function.parameters == ("...",)
        has_too_many_arguments = not is_variadic and argument_count > len(function.parameters)
        if not arguments or argument_count < function.min_argument_count or has_too_many_arguments:
            raise UserError(
                f"{name}() does not accept {format_count(argument_count, 'argument')}. "
                f"Usage: {function.usage}."
            )
        return Call(name, tuple(arguments), tuple(options.items()))


def _compute_tree_height(node: Expr) -> int:
    height, level_nodes = 0, [node]
    while level_nodes:
        calls = [level_node for level_node in level_nodes if isinstance(level_node, Call)]
        level_nodes = [
            child
            for level_node in calls
            for child in (*level_node.arguments, *dict(level_node.named_arguments).values())
        ]
        height += 1
    return height


def parse_expression(source: str) -> Expr:
    if not source.strip():
        raise UserError("The expression is empty.")
    parser = Parser(source)
    tree = parser.parse_subexpression()
    parser.require_end()
    return tree


def parse_assignment(source: str) -> tuple[str, Expr]:
    """Parse 'name = expression' or 'name <- expression' to the name and the syntax tree."""
    parser = Parser(source)
    target = parser.parse_subexpression(BINARY_PRECEDENCE["<"])
    assignment_operator = parser.accept_symbol("=") or (
        parser.accept_symbol("<") and parser.accept_symbol("-")
    )
    if not (isinstance(target, Name) and assignment_operator):
        raise UserError(
            f"{quote_text(source)} must have the form NAME = EXPRESSION, as in age10 = age / 10."
        )
    tree = parser.parse_subexpression()
    parser.require_end()
    return target.name, tree
