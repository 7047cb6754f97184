"""Random modules of loops, branches, calls and updates, which pass a few arrays about in every way.

All is s32, so every result is exact. One array is a value, one is updated in place, and one is on the heap too.
"""

import random

SCALAR = "s32[]"
ARRAYS = ["s32[3]", "s32[40]", "s32[2100]"]
PRELUDE = """
sum { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT r = add(a, b) }
second { a = s32[] parameter(0)  ROOT b = s32[] parameter(1) }
"""


def tuple_shape(shapes):
    return "(" + ", ".join(shapes) + ")"


class Body:
    def __init__(self, module, depth):
        self.module, self.depth, self.random = module, depth, module.random
        self.lines, self.values = [], []

    def emit(self, shape, op, is_value=True):
        name = f"v{len(self.lines)}"
        self.lines.append(f"  {name} = {shape} {op}")
        if is_value:
            self.values.append((name, shape))
        return name

    def number(self, value):
        return self.emit(SCALAR, f"constant({value})", False)

    def pick(self, shape):
        """Mostly a recent one."""
        names = [name for name, own in self.values if own == shape]
        if names:
            return self.random.choice(names[-self.random.choice([1, 2, 9]) :])
        seven = self.number(7)
        return seven if shape == SCALAR else self.emit(shape, f"broadcast({seven}), dimensions={{}}")

    def packed(self, shapes, first=()):
        names = [*first, *map(self.pick, shapes[len(first) :])]
        return self.emit(tuple_shape(shapes), f"tuple({', '.join(names)})", False)

    def unpacked(self, shapes, op):
        whole = self.emit(tuple_shape(shapes), op, False)
        return [self.emit(shape, f"get-tuple-element({whole}), index={i}") for i, shape in enumerate(shapes)]

    def shapes(self):
        return self.random.choices([SCALAR, *ARRAYS], [2, 1, 3, 3], k=self.random.randint(1, 4))

    def define(self, start=""):
        name = f"f{len(self.module.functions)}"
        self.module.functions.append(f"{start}{name} {{\n" + "\n".join(self.lines) + "\n}\n")
        return name

    def function(self, takes, gives):
        inner = Body(self.module, self.depth + 1)
        inner.unpacked(takes, "parameter(0)")
        inner.add_ops(self.random.randint(0, 4))
        inner.packed(gives)
        return inner.define()

    def add_ops(self, count):
        plain = [self.combine, self.update, self.update, self.scatter, self.read, self.total]
        nested = [self.call, self.branch, self.loop] if self.depth < 3 else []
        for _ in range(count):
            self.random.choice(plain + nested)(self.random.choice(ARRAYS))

    def combine(self, array):
        shape = self.random.choice([SCALAR, array])
        self.emit(shape, f"{self.random.choice(['add', 'xor', 'subtract'])}({self.pick(shape)}, {self.pick(shape)})")

    def last_read(self, array):
        """Often a new one, of which some parts are read, and then nothing more."""
        if self.random.random() < 0.5:
            return self.pick(array)
        name = self.emit(array, f"not({self.pick(array)})")
        self.read(array, name)
        self.values.remove((name, array))
        return name

    def update(self, array):
        whole = self.last_read(array)
        self.emit(array, f"dynamic-update-slice({whole}, {self.pick(ARRAYS[0])}, {self.pick(SCALAR)})")

    def scatter(self, array):
        operands = ", ".join(map(self.pick, [array, ARRAYS[0], ARRAYS[0]]))
        dims = "update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1"
        self.emit(array, f"scatter({operands}), {dims}, to_apply={self.random.choice(['sum', 'second'])}")

    def read(self, array, name=None):
        name = name or self.pick(array)
        self.emit(ARRAYS[0], f"dynamic-slice({name}, {self.pick(SCALAR)}), dynamic_slice_sizes={{3}}")
        self.emit(SCALAR, f"reshape({self.emit('s32[1]', f'slice({name}), slice={{[1:2]}}', False)})")

    def total(self, array):
        operands = f"{self.pick(array)}, {self.number(0)}"
        total = self.emit(SCALAR, f"reduce({operands}), dimensions={{0}}, to_apply=sum", False)
        self.emit(SCALAR, f"remainder({total}, {self.number(11)})")

    def call(self, array):
        takes, gives = [array, *self.shapes()], [*self.shapes(), array]
        function = self.function(takes, gives)
        for _ in range(self.random.randint(1, 2)):
            self.unpacked(gives, f"call({self.packed(takes, [self.last_read(array)])}), to_apply={function}")

    def branch(self, array):
        takes, gives = [array, *self.shapes()], [*self.shapes(), array]
        given = self.packed(takes, [self.last_read(array)])
        count, selector = self.random.randint(2, 3), self.pick(SCALAR)
        if count == 2:
            selector = self.emit("pred[]", f"compare({selector}, {self.number(1)}), direction=LT", False)
        operands = ", ".join([selector, *[given] * count])
        functions = ", ".join(self.function(takes, gives) for _ in range(count))
        self.unpacked(gives, f"conditional({operands}), branch_computations={{{functions}}}")

    def loop(self, array):
        state = [SCALAR, array, *self.shapes()]
        test = Body(self.module, self.depth + 1)
        counter = test.unpacked(state, "parameter(0)")[0]
        if self.random.random() < 0.5:  # It is then no counted loop.
            test.total(array)
            counter = test.emit(SCALAR, f"add({counter}, {test.emit(SCALAR, f'sign({test.values[-1][0]})')})")
        test.emit("pred[]", f"compare({counter}, {test.number(self.random.randint(0, 4))}), direction=LT")

        body = Body(self.module, self.depth + 1)
        counter = body.unpacked(state, "parameter(0)")[0]
        body.add_ops(self.random.randint(1, 4))
        body.packed(state, [body.emit(SCALAR, f"add({counter}, {body.number(1)})", False)])
        first = self.packed(state, [self.number(0), self.last_read(array)])
        self.unpacked(state, f"while({first}), condition={test.define()}, body={body.define()}")


class Module:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = []

    def text(self):
        entry = Body(self, 0)
        for i, shape in enumerate([SCALAR, *ARRAYS]):
            entry.emit(shape, f"parameter({i})")
        entry.add_ops(6)
        entry.packed([SCALAR, *ARRAYS, *entry.shapes()])
        entry.define("ENTRY ")
        return PRELUDE + "".join(self.functions)
