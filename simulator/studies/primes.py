"""Primes as people write them: 5*2^248-1. The text is parsed here and never evaluated as Python."""

import re

from simulator.errors import InputError

_MAX_BITS = 4096
"""Of any value on the way, so that 9^9^9 is refused at once."""
_MAX_CHARACTERS = 2000
_MAX_DEPTH = 50
_SIGNS = str.maketrans(
    {
        "\N{MINUS SIGN}": "-",
        "\N{EN DASH}": "-",
        "\N{MIDDLE DOT}": "*",
        "\N{DOT OPERATOR}": "*",
        "\N{MULTIPLICATION SIGN}": "*",
        "{": "(",
        "}": ")",
    }
)
_TOKEN = re.compile(r"0x[0-9a-f]+(?:_[0-9a-f]+)*|[0-9]+(?:_[0-9]+)*|\S")


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.findall(text.lower().translate(_SIGNS).replace("**", "^"))[::-1]

    def whole(self) -> int:
        value = self._sum(0)
        if self._tokens:
            raise self._unexpected()
        return value

    def _unexpected(self) -> InputError:
        problem = f"unexpected {self._tokens[-1][:20]!r}" if self._tokens else "it ends too soon"
        return InputError(f"cannot read the prime: {problem}; use integers, + - * ^ and brackets, as in '5*2^248-1'")

    def _accept(self, token: str) -> bool:
        return bool(self._tokens and self._tokens[-1] == token and self._tokens.pop())

    def _sum(self, depth: int) -> int:
        value = self._product(depth)
        while (added := self._accept("+")) or self._accept("-"):
            value += self._product(depth) * (1 if added else -1)
        return value

    def _product(self, depth: int) -> int:
        value = self._power(depth)
        while self._accept("*"):
            value *= self._power(depth)
            _check_size(value.bit_length())
        return value

    def _power(self, depth: int) -> int:
        if depth > _MAX_DEPTH:
            raise InputError(f"cannot read the prime: it is nested more than {_MAX_DEPTH} deep")
        base = self._atom(depth)
        if not self._accept("^"):
            return base
        exponent = self._power(depth + 1)
        if exponent < 0:
            raise InputError("cannot read the prime: an exponent is negative")
        _check_size((base.bit_length() - 1) * exponent)
        return int(base**exponent)

    def _atom(self, depth: int) -> int:
        if self._accept("("):
            value = self._sum(depth + 1)
            if self._accept(")"):
                return value
        elif self._tokens and self._tokens[-1][0] in "0123456789":
            token = self._tokens.pop()
            return int(token, 16 if token.startswith("0x") else 10)
        raise self._unexpected()


def _check_size(bits: int) -> None:
    if bits > _MAX_BITS:
        raise InputError(f"the prime is too large: part of it has more than {_MAX_BITS} bits")


def parse_prime(text: str) -> int:
    if len(text) > _MAX_CHARACTERS:
        raise InputError(f"cannot read the prime: it is longer than {_MAX_CHARACTERS} characters")
    return _Parser(text).whole()


def looks_prime(number: int) -> bool:
    """Fermat's test: enough to catch a typing mistake, and no proof."""
    return all(pow(base, number - 1, number) == 1 for base in (2, 3, 5))
