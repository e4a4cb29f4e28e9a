"""Decides which op of the new IR each op of the old IR has become.

Each block is aligned from the top. Ops that agree in text and operands pair at once. Where that stops, ops whose
surroundings are unique on both sides anchor the rest, and what lies between anchors is aligned by likeness. A last
sweep changes a pairing wherever that leaves more lines unchanged.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import zip_longest

from pyopt.decl import symbol_name
from pyopt.ir import Block, Operation, Value, types_of
from pyopt.review.listing import Line, Listing, Named
from pyopt.review.sequences import best_alignment, longest_increasing, pair_up, unique_pairs

_NEAR = 4
"""Up to this many ops away, the distance to an operand tells ops apart."""
_WINDOW = 24
"""How many ops of each side are aligned by likeness at a time."""
_MOST_USERS_TO_RECOUNT = 64


class _Side:
    """Numbers for the ops of one listing. Equal numbers mean equal text, on either side."""

    def __init__(self, listing: Listing, numbers: dict[Hashable, int]) -> None:
        self.lines_of = listing.lines_of
        ops = list(self.lines_of)

        def number(key: Hashable) -> int:
            return numbers.setdefault(key, len(numbers))

        self.head = {op: number(self.lines_of[op][0].shape) for op in ops}
        self.whole: dict[Operation, int] = {}
        for op in reversed(ops):
            inner = [self.whole[each] for block in _blocks(op) for each in self.ops_in(block)]
            self.whole[op] = number((*[line.shape for line in self.lines_of[op]], *inner))
        place = {op: position for position, op in enumerate(ops)}

        def origin(value: Value, user: Operation) -> Hashable:
            if value.producer not in place:
                return value.position
            return self.head[value.producer], min(place[user] - place[value.producer], _NEAR)

        # runs[k] stands for an op and the 2**k - 1 after it.
        runs = [[number((self.whole[op], *[origin(each, op) for each in op.operands])) for op in ops]]
        for length in (1, 2, 4, 8):
            runs.append([number(pair) for pair in zip_longest(runs[-1], runs[-1][length:])])
        self.keys = [dict(zip(ops, runs[k], strict=True)) for k in (4, 2, 0)]
        """From the most telling to the least: runs of 16, 4 and 1 ops, whole text, first line, name."""
        self.keys += [self.whole, self.head, {op: number((op.name, symbol_name(op))) for op in ops}]

    def ops_in(self, block: Block) -> list[Operation]:
        return [op for op in block.ops if op in self.lines_of]


def _blocks(op: Operation) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


class Matching:
    def __init__(self, old: Listing, new: Listing) -> None:
        numbers: dict[Hashable, int] = {}
        self._old, self._new = _Side(old, numbers), _Side(new, numbers)
        self._forward: dict[Operation, Operation] = {}
        self._backward: dict[Operation, Operation] = {}
        self._blocks_and_arguments: dict[Named, Named] = {}
        self._pair(old.root, new.root)
        for op in reversed(self._old.lines_of):
            self._pair_producers(op)
        for side, partners in ((self._old, self._forward), (self._new, self._backward)):
            for direction in ("previous", "next"):
                for op in [op for op in side.lines_of if op not in partners]:
                    if op not in partners:
                        self._slide(op, side, partners, direction)

    def partner(self, op: Operation) -> Operation | None:
        return self._forward.get(op)

    def counterpart(self, named: Named) -> Named | None:
        """What an old value or block has become."""
        if isinstance(named, Value) and named.producer is not None:
            partner = self._forward.get(named.producer)
            return partner.results[named.position] if partner and named.position < len(partner.results) else None
        return self._blocks_and_arguments.get(named)

    def _pair(self, old: Operation, new: Operation) -> None:
        self._forward[old], self._backward[new] = new, old
        for old_region, new_region in zip(old.regions, new.regions, strict=False):
            old_blocks, new_blocks = old_region.blocks, new_region.blocks
            keys = (
                [
                    tuple(side.head[op] for op in side.ops_in(block)) if number else None
                    for number, block in enumerate(blocks)
                ]
                for side, blocks in ((self._old, old_blocks), (self._new, new_blocks))
            )
            pairs = [(old_blocks[a], new_blocks[b]) for a, b in pair_up(*keys) if a is not None and b is not None]
            self._blocks_and_arguments.update(pairs)
            for old_block, new_block in pairs:
                self._pair_arguments(old_block, new_block)
            for old_block, new_block in pairs:
                self._align(self._old.ops_in(old_block), self._new.ops_in(new_block))

    def _pair_arguments(self, old: Block, new: Block) -> None:
        """By position, unless some were added or removed."""
        same_count = len(old.arguments) == len(new.arguments)
        keys = (
            [
                0 if same_count else (each.type, min((side.head.get(user, 0) for user in each.users), default=-1))
                for each in block.arguments
            ]
            for side, block in ((self._old, old), (self._new, new))
        )
        for a, b in pair_up(*keys):
            if a is not None and b is not None:
                self._blocks_and_arguments[old.arguments[a]] = new.arguments[b]

    def _align(self, old: list[Operation], new: list[Operation]) -> None:
        """Pair what is clearly the same, then what has moved, and only then what was edited in place."""
        self._align_range(old, new, 0, edits=False)
        old_left = [op for op in old if op not in self._forward]
        new_left = [op for op in new if op not in self._backward]
        if old_left and new_left:
            self._pair_moved(old_left, new_left)
            self._pair_edited(old, new)

    def _align_range(self, old: list[Operation], new: list[Operation], level: int, *, edits: bool) -> None:
        """`level` is the first kind of key that may still give anchors."""
        a = b = 0
        while True:
            while a < len(old) and b < len(new) and self._agree(old[a], new[b]):
                self._pair(old[a], new[b])
                a, b = a + 1, b + 1
            if a == len(old) or b == len(new):
                return
            is_small = max(len(old) - a, len(new) - b) <= _WINDOW
            if not is_small and level < len(self._old.keys) - (not edits):
                old_keys, new_keys = self._old.keys[level], self._new.keys[level]
                level += 1
                start_a, start_b = a, b
                for i, j in unique_pairs([old_keys[op] for op in old[a:]], [new_keys[op] for op in new[b:]]):
                    # A weak key that pairs two far-apart ops would tear apart all that lies between them.
                    if level > 1 and not _is_plausible(i, j, len(old) - start_a, len(new) - start_b):
                        continue
                    self._align_range(old[a : start_a + i], new[b : start_b + j], level, edits=edits)
                    a, b = start_a + i + 1, start_b + j + 1
                    self._pair(old[a - 1], new[b - 1])
                continue
            rows, columns = old[a : a + _WINDOW], new[b : b + _WINDOW]
            pairs = self._most_alike(rows, columns, edits=edits)
            if not is_small:
                pairs = pairs[: max(1, len(pairs) // 2)]  # the far end of a window is judged on too little
            for i, j in pairs:
                self._pair(rows[i], columns[j])
            if is_small:
                return
            if pairs:
                a, b = a + pairs[-1][0] + 1, b + pairs[-1][1] + 1
            elif len(old) - a > len(new) - b:
                a += len(rows)
            else:
                b += len(columns)

    def _most_alike(self, old: Sequence[Operation], new: Sequence[Operation], *, edits: bool) -> list[tuple[int, int]]:
        old_keys = [[keys[op] for keys in self._old.keys] for op in old]
        new_keys = [[keys[op] for keys in self._new.keys] for op in new]
        operands = [[self.counterpart(operand) for operand in op.operands] for op in old]

        def likeness(i: int, j: int) -> int:
            if not edits and self._old.head[old[i]] != self._new.head[new[j]]:
                return 0
            shared = sum(a is b for a, b in zip(operands[i], new[j].operands, strict=False))
            equal_keys = sum(a == b for a, b in zip(old_keys[i], new_keys[j], strict=True))
            is_related = old[i].name == new[j].name or types_of(old[i].results) == types_of(new[j].results) != ()
            return 1 + 2 * equal_keys + min(shared, 3) if is_related else 0

        return best_alignment(len(old), len(new), likeness)

    def _agree(self, old: Operation, new: Operation) -> bool:
        return self._old.head[old] == self._new.head[new] and (
            list(map(self.counterpart, old.operands)) == new.operands
            and (not old.regions or self._old.whole[old] == self._new.whole[new] or symbol_name(old) is not None)
        )

    def _pair_moved(self, old: list[Operation], new: list[Operation]) -> None:
        waiting: dict[Hashable, list[Operation]] = {}
        for op in reversed(new):
            waiting.setdefault((self._new.head[op], *op.operands), []).append(op)
        for op in old:
            if twins := waiting.get((self._old.head[op], *map(self.counterpart, op.operands))):
                self._pair(op, twins.pop())

    def _pair_edited(self, old: list[Operation], new: list[Operation]) -> None:
        """Ops that are left over, and that follow the same pair."""
        gaps: dict[Operation | None, tuple[list[Operation], list[Operation]]] = {}
        place = {op: position for position, op in enumerate(new)}
        paired = [(position, place[self._forward[op]]) for position, op in enumerate(old) if op in self._forward]
        in_order = {old[a]: new[b] for a, b in longest_increasing(paired)}
        landmarks = set(in_order.values())
        for side, (ops, taken) in enumerate(((old, self._forward), (new, self._backward))):
            after = None
            for op in ops:
                if op not in taken:
                    gaps.setdefault(after, ([], []))[side].append(op)
                elif op in in_order or op in landmarks:
                    after = in_order.get(op, op)
        for old_gap, new_gap in gaps.values():
            self._align_range(old_gap, new_gap, len(self._old.keys) - 1, edits=True)

    def _pair_producers(self, user: Operation) -> None:
        """Two unpaired ops that feed the same operand are one op, moved to another block or replaced."""
        partner = self._forward.get(user)
        if partner is None or self._old.head[user] != self._new.head[partner]:
            return
        for before, after in zip(user.operands, partner.operands, strict=False):
            old, new = before.producer, after.producer
            is_free = old not in self._forward and new not in self._backward and before.position == after.position
            if old and new and is_free and types_of(old.results) == types_of(new.results):
                self._pair(old, new)

    def _slide(self, gap: Operation, side: _Side, partners: dict[Operation, Operation], direction: str) -> None:
        """In a run of like ops, any may be the unpaired one. Choose the one that leaves most lines unchanged."""
        path, gains = [gap], [0]
        while len(path) <= _WINDOW:
            neighbour = getattr(path[-1], direction)
            if neighbour not in partners or side.whole[neighbour] != side.whole[gap]:
                break
            users = [result.uses for op in (path[-1], neighbour) for result in op.results]
            if sum(map(len, users)) > _MOST_USERS_TO_RECOUNT:
                break
            affected = {path[-1], neighbour, *(user for uses in users for user, _ in uses)}
            before = self._count_unchanged(affected)
            self._hand_over(neighbour, path[-1])
            gains.append(gains[-1] + self._count_unchanged(affected) - before)
            path.append(neighbour)
        while len(path) > gains.index(max(gains)) + 1:
            self._hand_over(path[-2], path.pop())

    def _hand_over(self, giver: Operation, taker: Operation) -> None:
        """Give an op's partner to an unpaired op on the same side."""
        old = giver if giver in self._forward else self._backward[giver]
        new = self._forward[old]
        for op in old.walk():
            if partner := self._forward.pop(op, None):
                del self._backward[partner]
        self._pair(*((taker, new) if giver is old else (old, taker)))

    def _count_unchanged(self, ops: set[Operation]) -> int:
        return sum(self._is_unchanged(self._backward.get(op, op)) for op in ops)

    def _is_unchanged(self, op: Operation) -> bool:
        partner = self._forward.get(op)
        return partner is not None and self.same_line(self._old.lines_of[op][0], self._new.lines_of[partner][0])

    def same_line(self, old: Line, new: Line) -> bool:
        return old.shape == new.shape and list(map(self.counterpart, old.holes)) == new.holes


def _is_plausible(old_at: int, new_at: int, old_count: int, new_count: int) -> bool:
    """Whether the shift between two places is explained by the difference in length, give or take a window."""
    growth = new_count - old_count
    return min(0, growth) - _WINDOW <= new_at - old_at <= max(0, growth) + _WINDOW
