"""A function of branches, run through its structured twin, gives what it gives block by block."""

import random

import numpy as np
import pytest
from property.test_batches import function_of, outcome

from pyopt.decl.verify import verify
from pyopt.dialects.cf.structure import structured_twin
from pyopt.interp import Array, Machine, calling


class Program:
    """Loops and conditionals as lowering leaves them, and now and then with a twist that no `scf.for` can have."""

    def __init__(self, seed, twists=0.08):
        self.random, self.twists, self.count = random.Random(seed), twists, 0
        self.lines = [f"%c{n} = arith.constant {n} : index" for n in range(8)]
        value = self.statements(["%c1"], 3)
        self.text = "func.func @f(%m: memref<8xindex>) -> index {\n" + "\n".join(self.lines)
        self.text += f"\nreturn {value} : index\n}}"

    def fresh(self, sigil="%"):
        self.count += 1
        return f"{sigil}n{self.count}"

    def emit(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def twist(self, usual, unusual):
        return unusual if self.random.random() < self.twists else usual

    def statements(self, values, depth):
        values = list(values)
        for _ in range(self.random.randint(1, 2)):
            kind = self.random.choice([self.loop, self.loop, self.conditional, self.access] if depth else [self.access])
            values.append(kind(values, depth - 1))
        return values[-1]

    def access(self, values, depth):
        at = self.emit(f"arith.remui {self.random.choice(values)}, %c7 : index")
        total = self.emit(f"arith.addi {self.emit(f'memref.load %m[{at}] : memref<8xindex>')}, {values[-1]} : index")
        self.lines.append(f"memref.store {total}, %m[{at}] : memref<8xindex>")
        return total

    def loop(self, values, depth):
        head, body, end, i, carried = *(self.fresh("^") for _ in range(3)), self.fresh(), self.fresh()
        lower, upper, step = (f"%c{self.random.randint(*span)}" for span in ((0, 2), (0, 6), (1, 3)))
        self.lines += [f"cf.br {head}({lower}, {values[-1]} : index, index)", f"{head}({i}: index, {carried}: index):"]
        test = self.emit(f"arith.cmpi {self.twist('slt', 'sle')}, {i}, {upper} : index")
        self.lines += [f"cf.cond_br {test}, {body}, {end}", f"{body}:"]
        value = self.statements([*values, i, carried], depth)
        following = self.emit(
            f"arith.addi {i}, {self.twist(step, self.emit(f'arith.addi {i}, {step} : index'))} : index"
        )
        back = f"{head}({following}, {value} : index, index)"
        early = self.emit(f"arith.cmpi eq, {i}, %c2 : index")
        self.lines += [self.twist(f"cf.br {back}", f"cf.cond_br {early}, {end}, {back}"), f"{end}:"]
        return self.twist(carried, i)

    def conditional(self, values, depth):
        yes, no, end, result = *(self.fresh("^") for _ in range(3)), self.fresh()
        test = self.emit(f"arith.cmpi ult, {self.random.choice(values)}, %c3 : index")
        arms = self.random.choice([[yes], [yes, no]])
        self.lines.append(f"cf.cond_br {test}, {yes}, {no if no in arms else f'{end}({values[0]} : index)'}")
        for arm in arms:
            self.lines.append(f"{arm}:")
            value = self.statements(values, depth)
            self.lines.append(f"cf.br {end}({value} : index)")
        self.lines.append(f"{end}({result}: index):")
        return result


@pytest.mark.parametrize("seed", range(40))
def test_the_twin_agrees_with_the_branches(seed):
    function, arrays = function_of(Program(seed).text), [Array(np.arange(8))]
    plain = outcome(function, arrays, shortcuts=False)
    assert plain is not None
    assert outcome(function, arrays, shortcuts=True) == plain


def test_what_lowering_leaves_becomes_one_valid_block():
    functions = [function_of(Program(seed, twists=0).text) for seed in range(20)]
    twins = list(filter(None, map(structured_twin, functions)))
    assert len(twins) > 10
    for twin in twins:
        verify(twin)
        assert len(twin.region.blocks) == 1


def test_what_never_ran_is_sought_in_the_twin():
    function = function_of("""func.func @f() {
      %c1 = arith.constant 1 : index
      cf.br ^head(%c1 : index)
    ^head(%i: index):
      %more = arith.cmpi slt, %i, %c1 : index
      cf.cond_br %more, ^body, ^end
    ^body:
      %next = arith.addi %i, %c1 : index
      cf.br ^head(%next : index)
    ^end:
      return
    }""")
    calling.run(machine := Machine(), function, [])
    assert [block.first.location.place().line for block in machine.never_ran(function)] == [8]
