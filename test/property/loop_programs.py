"""Random nests of loops over memrefs and tensors. Their steps may or may not depend on each other, or stop."""

import random

SIZE = 12
MEMREF, TENSOR = f"memref<{SIZE}x{SIZE}xi32>", f"tensor<{SIZE}x{SIZE}xi32>"
VIEW = "memref<?x?xi32, strided<[?, 1], offset: ?>>"
TILE, VECTOR = "tensor<?x?xi32>", "vector<2x3xi32>"
BINARY = ("addi", "subi", "muli", "xori", "maxsi", "minui", "andi")
RARE = ("shli %s overflow<nsw>", "addi %s overflow<nuw>", "muli %s overflow<nsw>", "shrui %s", "remsi %s")
DOUBLE = """{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
  iterator_types = ["parallel", "parallel"]}"""
SQUARE = "tensor<3x3xi32>"
PRODUCT = """{indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
  affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}"""


class Program:
    """`@f` takes two memrefs and two tensors, and gives a tensor and a number."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = [f"%c{n} = arith.constant {n} : index" for n in range(SIZE + 1)]
        self.lines.append("%one = arith.constant 1 : i32")
        self.lines.append("%spare = memref.alloc() : memref<3xi32>")
        self.counters, self.numbers, self.memrefs = [], ["%one"], ["%a", "%b"]
        self.count = 0
        tensor = self.loop("%t", self.random.randint(1, 3))
        header = f"func.func @f(%a: {MEMREF}, %b: {MEMREF}, %t: {TENSOR}, %u: {TENSOR}) -> ({TENSOR}, i32) {{"
        self.text = "\n".join([header, *self.lines, f"return {tensor}, {self.numbers[-1]} : {TENSOR}, i32 }}"])

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def chance(self, probability):
        return self.random.random() < probability

    def index(self, dim, scale=1):
        """Mostly the counter of the dimension's own loop."""
        own = self.counters[min(dim, len(self.counters) - 1)]
        if self.chance(0.04):
            number = self.emit(f"arith.index_cast {self.number()} : i32 to index")
            return self.emit(f"arith.remui {number}, %c{SIZE // scale} : index")
        odd = ("j", "i + 1", "3 - i", "i floordiv 2", "(i + j) mod 4", "(i * 3) mod 4", "2", "i * 4")
        formula = self.random.choice(odd) if self.chance(0.15) else "i"
        other = self.random.choice(self.counters)
        return self.emit(f"affine.apply affine_map<(i, j) -> (({formula}) * {scale})>({own}, {other})")

    def point(self, scales=(1, 1)):
        return f"[{self.index(0, scales[0])}, {self.index(1, scales[1])}]"

    def number(self):
        return self.random.choice(self.numbers[-3:])

    def memref(self):
        return self.random.choice(self.memrefs)

    def box(self):
        """Offsets, sizes and strides of a tile, of which the last may be smaller."""
        starts, limit = [self.index(dim, 3) for dim in range(2)], self.random.choice([10, 11, 12])
        sizes = [self.emit(f"affine.min affine_map<(i) -> (3, {limit} - i)>({start})") for start in starts]
        return f"[{', '.join(starts)}] [{', '.join(sizes)}] [1, 1]"

    def combine(self, source, target, types, result=""):
        body = f"""^bb0(%x: i32, %y: i32): %i = linalg.index 1 : index  %n = arith.index_cast %i : index to i32
          %p = arith.muli %x, {self.number()} : i32  %q = arith.xori %p, %y : i32  %r = arith.addi %q, %n : i32"""
        operands = f"ins({source} : {types}) outs({target} : {types})"
        return f"linalg.generic {DOUBLE} {operands} {{ {body}  linalg.yield %r : i32 }} {result}"

    def scoped(self, counters, fill):
        before = self.counters[:], self.numbers[:], self.memrefs[:]
        self.counters += counters
        fill()
        self.counters, self.numbers, self.memrefs = before

    def statements(self, tensor, depth, *, updates=True):
        kinds = [self.arithmetic, self.load, self.load, self.store, self.extract, self.copy_tile, self.copy_vector]
        kinds += [self.scratch, self.insert, self.insert_tile, self.insert_vector, self.branch]
        kinds += [self.add_tile, self.add_vector, self.add_in_memory, self.reuse] * 2
        parts = [self.random.choice(kinds) for _ in range(self.random.randint(depth == 0, 1 if depth else 3))]
        if depth:
            parts.insert(self.random.randint(0, len(parts)), lambda tensor: self.loop(tensor, depth))
        for part in parts:
            updated = part(tensor) or tensor
            tensor = updated if updates else tensor
        return tensor

    def loop(self, tensor, depth):
        kind = self.random.choice([self.counted] * 5 + [self.forall, self.forall, self.parallel, self.affine])
        return kind(tensor, depth - 1)

    def counted(self, tensor, depth):
        upper = self.random.choice(["%c4"] * 6 + ["%c0", "%c3", *self.counters])
        result, counter, carried, total = (self.name() for _ in range(4))
        sums = self.chance(0.2)
        self.lines.append(f"""{result}:2 = scf.for {counter} = %c0 to {upper} step %c1
          iter_args({carried} = {tensor}, {total} = {self.number()}) -> ({TENSOR}, i32) {{""")

        def fill():
            last = self.statements(carried, depth)
            added = self.emit(f"arith.addi {total}, {self.number()} : i32") if sums else total
            self.lines.append(f"scf.yield {last}, {added} : {TENSOR}, i32 }}")

        self.scoped([counter], fill)
        self.numbers.append(f"{result}#1")
        return f"{result}#0"

    def affine(self, tensor, depth):
        result, counter, carried = (self.name() for _ in range(3))
        self.lines.append(f"{result} = affine.for {counter} = 0 to 4 iter_args({carried} = {tensor}) -> {TENSOR} {{")
        self.scoped(
            [counter], lambda: self.lines.append(f"affine.yield {self.statements(carried, depth)} : {TENSOR} }}")
        )
        return result

    def forall(self, tensor, depth):
        result, shared, *counters = (self.name() for _ in range(4))
        self.lines.append(
            f"{result} = scf.forall ({', '.join(counters)}) in (4, 3) shared_outs({shared} = {tensor}) -> {TENSOR} {{"
        )

        def fill():
            self.statements(self.random.choice([shared, "%u"]), depth, updates=False)
            box, tile = self.new_tile(shared)
            update = f"tensor.parallel_insert_slice {tile} into {shared}{box} : {TILE} into {TENSOR}"
            self.lines.append(f"scf.forall.in_parallel {{ {update * (len(self.counters) < 4)} }} }}")

        self.scoped(counters, fill)
        return result

    def parallel(self, tensor, depth):
        result, *counters = (self.name() for _ in range(3))
        self.lines.append(
            f"{result} = scf.parallel ({', '.join(counters)})"
            " = (%c0, %c1) to (%c4, %c4) step (%c1, %c2) init(%one) -> i32 {"
        )

        def fill():
            self.statements(tensor, depth, updates=False)
            self.lines.append(f"""scf.reduce({self.number()} : i32) {{
              ^bb0(%x: i32, %y: i32): %r = arith.addi %x, %y : i32  scf.reduce.return %r : i32 }} }}""")

        self.scoped(counters, fill)
        self.numbers.append(result)
        return tensor

    def branch(self, tensor):
        condition = self.emit(f"arith.cmpi ult, {self.random.choice(self.counters)}, %c2 : index")
        result = self.emit(f"scf.if {condition} -> {TENSOR} {{")
        self.scoped([], lambda: self.lines.append(f"scf.yield {self.statements(tensor, 0)} : {TENSOR}"))
        self.lines.append(f"}} else {{ scf.yield {tensor} : {TENSOR} }}")
        return result

    def arithmetic(self, tensor):
        pair = f"{self.emit(f'arith.index_cast {self.index(1)} : index to i32')}, {self.number()}"
        text = self.random.choice(RARE) % pair if self.chance(0.2) else f"{self.random.choice(BINARY)} {pair}"
        self.numbers.append(self.emit(f"arith.{text} : i32"))

    def load(self, tensor):
        self.numbers.append(self.emit(f"memref.load {self.memref()}{self.point()} : {MEMREF}"))

    def store(self, tensor):
        self.arithmetic(tensor)
        self.lines.append(f"memref.store {self.number()}, {self.memref()}{self.point()} : {MEMREF}")

    def scratch(self, tensor):
        own = self.emit(f"memref.alloc() : {MEMREF}")
        if self.chance(0.7):
            self.lines.append(f"memref.copy {self.memref()}, {own} : {MEMREF} to {MEMREF}")
        self.lines.append(f"memref.store {self.number()}, {own}{self.point()} : {MEMREF}")
        self.numbers.append(self.emit(f"memref.load {own}{self.point()} : {MEMREF}"))
        if self.chance(0.3):
            self.lines.append(f"memref.dealloc {own} : {MEMREF}")
        else:
            self.memrefs.append(own)

    def copy_tile(self, tensor):
        box = self.box().replace("[1, 1]", "[%c1, 1]")
        views = [self.emit(f"memref.subview {self.memref()}{box} : {MEMREF} to {VIEW}") for _ in range(2)]
        self.lines.append(self.combine(*views, VIEW))

    def transfer(self, source, source_type, target, target_type, result=""):
        mask = self.emit(f"vector.create_mask %c2, {self.random.choice(['%c3', *self.counters])} : vector<2x3xi1>")
        read = f"vector.transfer_read {source}{self.point((2, 4))}, {self.number()}, {mask} : {source_type}, {VECTOR}"
        vector = self.emit(read)
        vector = self.emit(f"arith.muli {vector}, {vector} : {VECTOR}")
        write = f"vector.transfer_write {vector}, {target}{self.point((2, 4))} : {VECTOR}, {target_type}"
        return f"vector.mask {mask} {{ {write} }} : vector<2x3xi1> {result}" if self.chance(0.5) else write

    def copy_vector(self, tensor):
        self.lines.append(self.transfer(self.memref(), MEMREF, self.memref(), MEMREF))

    def extract(self, tensor):
        self.numbers.append(self.emit(f"tensor.extract {tensor}{self.point()} : {TENSOR}"))

    def insert(self, tensor):
        self.arithmetic(tensor)
        return self.emit(f"tensor.insert {self.number()} into {tensor}{self.point()} : {TENSOR}")

    def new_tile(self, tensor):
        box = self.box()
        tiles = [self.emit(f"tensor.extract_slice {source}{box} : {TENSOR} to {TILE}") for source in ("%u", tensor)]
        return box, self.emit(self.combine(*tiles, TILE, f"-> {TILE}"))

    def insert_tile(self, tensor):
        box, tile = self.new_tile(tensor)
        return self.emit(f"tensor.insert_slice {tile} into {tensor}{box} : {TILE} into {TENSOR}")

    def insert_vector(self, tensor):
        return self.emit(self.transfer(self.random.choice([tensor, "%u"]), TENSOR, tensor, TENSOR, f"-> {TENSOR}"))

    def reuse(self, tensor):
        """A buffer from outside the loops, which a step mostly writes before it reads."""
        places = [self.random.choice(["%c0", "%c0", "%c0", "%c1"]) for _ in range(2)]
        self.arithmetic(tensor)
        self.lines.append(f"memref.store {self.number()}, %spare[{places[0]}] : memref<3xi32>")
        self.numbers.append(self.emit(f"memref.load %spare[{places[1]}] : memref<3xi32>"))
        self.store(tensor)

    def squares(self):
        """The boxes of the operands of a product. That of the result ignores a counter or two."""
        rows, columns, depth = (
            [*self.counters, "%c1", "%c2"][position] for position in self.random.sample(range(3), 3)
        )
        rows, columns, depth = (self.emit(f"arith.muli {at}, %c3 : index") for at in (rows, columns, depth))
        return f"[{rows}, {depth}]", f"[{depth}, {columns}]", f"[{rows}, {columns}]"

    def add_tile(self, tensor):
        *_, box = boxes = [f"{point} [3, 3] [1, 1]" for point in self.squares()]
        sources = zip(("%u", "%u", tensor), boxes, strict=True)
        a, b, c = (self.emit(f"tensor.extract_slice {whole}{at} : {TENSOR} to {SQUARE}") for whole, at in sources)
        total = self.emit(f"linalg.matmul ins({a}, {b} : {SQUARE}, {SQUARE}) outs({c} : {SQUARE}) -> {SQUARE}")
        return self.emit(f"tensor.insert_slice {total} into {tensor}{box} : {SQUARE} into {TENSOR}")

    def add_in_memory(self, tensor):
        if self.chance(0.5):
            self.lines.append(self.product(self.memref(), MEMREF))
            return
        boxes = zip((self.memref(), "%a", "%b"), self.squares(), strict=True)
        a, b, c = (
            self.emit(f"memref.subview {whole}{at} [%c3, %c3] [%c1, 1] : {MEMREF} to {VIEW}") for whole, at in boxes
        )
        self.lines.append(f"linalg.matmul ins({a}, {b} : {VIEW}, {VIEW}) outs({c} : {VIEW})")

    def product(self, target, type):
        points, square = self.squares(), "vector<3x3xi32>"
        sources = zip((("%u", TENSOR), ("%u", TENSOR), (target, type)), points, strict=True)
        a, b, c = (self.emit(f"vector.transfer_read {whole}{at}, %one : {of}, {square}") for (whole, of), at in sources)
        if self.chance(0.3):
            rows = [self.random.choice([at, at, at, 0]) for at in (0, 1)]
            total = c
            for at, taken in enumerate(rows):
                row, part = (
                    self.emit(f"vector.extract {one}[{taken}] : vector<3xi32> from {square}") for one in (a, c)
                )
                added = self.emit(f"vector.outerproduct {row}, {self.number()}, {part} : vector<3xi32>, i32")
                total = self.emit(f"vector.insert {added}, {total}[{at}] : vector<3xi32> into {square}")
            text = f"vector.shape_cast {total} : {square} to {square}"
        elif self.chance(0.3):
            row, column = (self.emit(f"vector.extract {one}[1] : vector<3xi32> from {square}") for one in (a, b))
            text = f"vector.outerproduct {row}, {column}, {c} : vector<3xi32>, vector<3xi32>"
        else:
            text = f"vector.contract {PRODUCT} {a}, {b}, {c} : {square}, {square} into {square}"
            if self.chance(0.4):
                bounds = ", ".join(self.random.choice(["%c2", "%c3", *self.counters]) for _ in range(3))
                mask = self.emit(f"vector.create_mask {bounds} : vector<3x3x3xi1>")
                text = f"vector.mask {mask} {{ {text} }} : vector<3x3x3xi1> -> {square}"
        return f"vector.transfer_write {self.emit(text)}, {target}{points[2]} : {square}, {type}"

    def add_vector(self, tensor):
        return self.emit(self.product(tensor, TENSOR))
