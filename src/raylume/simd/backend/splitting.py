"""Cuts a large module into parts that LLVM can work on at once.

The cuts are at calls that LLVM would not have inlined. They do not depend on the number of cores,
so every computer makes the same code.
"""

import hashlib
import re
from collections import Counter
from functools import cache

_MOST_PARTS = 4
_TOO_LONG_TO_COPY = 400
"""Lines of IR in a function that several places call."""
_TOO_LONG_TO_MOVE = 6000
"""Lines of IR in a function that one place calls, with those of all that is inlined in it."""

_NAME = r'@("[^"]*"|[\w.$-]+)'
_DEFINITION = re.compile(rf"^define [^@]*{_NAME}.*\n(?:(?!}}\n).*\n)*}}\n", re.MULTILINE)


def parts_of(module: str) -> list[str]:
    """Modules of like sizes, the largest first, that define the functions of this one."""
    bodies = {found[1]: found[0] for found in _DEFINITION.finditer(module)}
    calls = {
        name: [callee for callee in re.findall(_NAME, body)[1:] if callee in bodies]
        for name, body in bodies.items()
    }
    call_counts = Counter(callee for callees in calls.values() for callee in callees)

    def is_cut(name: str) -> bool:
        longest = _TOO_LONG_TO_COPY if call_counts[name] > 1 else _TOO_LONG_TO_MOVE
        return not bodies[name].startswith("define internal ") or lines(name) > longest

    @cache
    def members(name: str) -> frozenset[str]:
        """A function, and all that must be beside it."""
        return frozenset([name]).union(*[members(one) for one in calls[name] if not is_cut(one)])

    @cache
    def lines(name: str) -> int:
        return sum(bodies[member].count("\n") for member in members(name))

    cuts = sorted(filter(is_cut, bodies), key=lines, reverse=True)
    shares: list[list[str]] = [[] for _ in range(min(_MOST_PARTS, len(cuts)))]
    for name in cuts:
        min(shares, key=lambda share: sum(map(lines, share))).append(name)

    def part(share: list[str]) -> str:
        needed = frozenset().union(*map(members, share))

        def rewritten(found: re.Match[str]) -> str:
            name, body = found[1], found[0]
            if name not in cuts:
                return body if name in needed else ""
            head, _, rest = body.removeprefix("define ").removeprefix("internal ").partition(" {\n")
            if name in share:
                return f"define {head} {{\n{rest}"
            return f"declare {head}\n"

        return re.sub(_NAME, renamed, _DEFINITION.sub(rewritten, module))

    # A private function suits only this module's callers by now, and another module that is linked
    # beside it may have begun with the same one.
    digest = hashlib.sha256(module.encode()).hexdigest()[:16]
    private = {name for name in cuts if bodies[name].startswith("define internal ")}

    def renamed(found: re.Match[str]) -> str:
        name = found[1].strip('"')
        return f'@"{name}.{digest}"' if found[1] in private else found[0]

    return [part(share) for share in shares]
