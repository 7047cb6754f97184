"""Shows xshape's shapes, tensors, views and Results in gdb, and calls nothing in the program."""

import math
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import gdb

Value = Any  # a gdb.Value
MOST_ELEMENTS = 200
LEAST_CODE = -(2**63)
# g++ writes a Dim as Dim{-1, "batch"}, and clang as Dim{-1L, {'b', 'a', ...}}, or with numbers for the letters.
DIM = re.compile(r'Dim\{(?:\(long\))?(-?\d+)[lL]*(?:, (?:"([^"]*)"|[^{}]*\{([^}]*)\}))?\}')


def size_text(code: int, name: str) -> str:
    if code >= 0:
        return str(code)
    if code == -1:
        return name or "?"
    return f"<={2**63 - 1 if code == LEAST_CODE else -2 - code}"


def sizes_in(type_: Any) -> list[tuple[int, str]]:
    """The debug information has them only in the type's name."""
    sizes = []
    for code, text, letters in DIM.findall(type_.tag):
        listed = [letter or chr(int(number)) for letter, number in re.findall(r"'(.)'|(?<![\\\dx])(\d+)", letters)]
        sizes.append((int(code), (text.split("\\0")[0] or "".join(listed)).strip("\0")))
    return sizes


def element_name(type_: Any) -> str:
    type_ = type_.strip_typedefs().unqualified()
    if type_.code == gdb.TYPE_CODE_BOOL:
        return "pred"
    if type_.code == gdb.TYPE_CODE_FLT:
        return f"f{8 * type_.sizeof}"
    if type_.code == gdb.TYPE_CODE_INT:
        return f"{'u' if 'unsigned' in type_.name else 's'}{8 * type_.sizeof}"
    if type_.tag.startswith("std::") and "complex" in type_.tag:
        return f"c{8 * type_.sizeof}"
    return enumerator(type_.template_argument(0))


def enumerator(value: Value) -> str:
    return str(value).rpartition("::")[2]


def elements_of(vector: Value) -> list[Value]:
    return [vector["data_"][i] for i in range(int(vector["size_"]))]


def small_elements_of(vector: Value) -> list[Value]:
    first = vector["heap"] if int(vector["heap_capacity"]) else vector["local"]["of"]
    return [first[i] for i in range(int(vector["count"]))]


def text(value: Value) -> str:
    characters = value["characters_"]
    return str(characters["data_"].string(errors="replace")) if int(characters["size_"]) else ""


def dim(value: Value) -> str:
    code = int(value["code"])
    return size_text(code, value["spelling"].string() if code == -1 else "")


def dyn_shape(value: Value) -> str:
    name = enumerator(value["type_"])
    if name == "tuple":
        return f"({', '.join(map(dyn_shape, elements_of(value['elements_'])))})"
    orders = [small_elements_of(layout["minor_to_major"]) for layout in elements_of(value["layout_"])]
    layout = "".join(f"{{{','.join(map(str, order))}}}" for order in orders)
    return f"{name}[{','.join(map(dim, small_elements_of(value['dims_'])))}]{layout}"


def static_shape(type_: Any) -> str:
    type_ = type_.strip_typedefs()
    if type_.tag.startswith("xshape::ShapeWithLayout<"):
        return f"{static_shape(type_.template_argument(0))} with {type_.template_argument(1)}"
    sizes = ",".join(size_text(*size) for size in sizes_in(type_))
    return f"{element_name(type_.template_argument(0))}[{sizes}]"


def element_text(element: Value, name: str) -> str:
    if name == "f16":
        return f"{struct.unpack('<e', struct.pack('<H', int(element['bits_'])))[0]:.4g}"
    if name == "bf16":
        return f"{struct.unpack('<f', struct.pack('<I', int(element['bits_']) << 16))[0]:.3g}"
    return str(int(element)) if name in ("s8", "u8") else str(element)


def rows(first: Value, sizes: list[int], strides: list[int], name: str, most: int) -> str:
    if not sizes:
        return element_text(first[0], name)
    count = min(sizes[0], max(1, most // max(1, math.prod(sizes[1:]))))
    shown = [rows(first + i * strides[0], sizes[1:], strides[1:], name, most) for i in range(count)]
    return f"{{{', '.join(shown + ['...'] * (count < sizes[0]))}}}"


def array(value: Value) -> str:
    """A named size has its number beside it."""
    type_ = value.type.strip_typedefs()
    name = element_name(type_.template_argument(0))
    declared = sizes_in(type_)
    sizes = [code if code >= 0 else int(value["now_"]["values"][i]) for i, (code, _) in enumerate(declared)]
    labels = [f"{label}={size}" if label else str(size) for (_, label), size in zip(declared, sizes, strict=True)]
    if type_.tag.startswith("xshape::TensorView<"):
        first = value["first_"]
        strides = [int(value["strides_"]["values"][i]) for i in range(len(sizes))]
    else:
        storage = value["storage_"]
        is_inline = "InlineStorage" in storage.type.strip_typedefs().tag
        first = storage["elements_"][0].address if is_inline else storage["data_"]
        strides = [math.prod(sizes[i + 1 :]) for i in range(len(sizes))]
    shape = f"{name}[{','.join(labels)}]"
    return f"{shape} {rows(first, sizes, strides, name, MOST_ELEMENTS)}" if first else f"{shape} with no elements"


class Line:
    def __init__(self, value: Value, show: Callable[[Value], str]) -> None:
        self.value, self.show = value, show

    def to_string(self) -> str:
        return self.show(self.value)


class Result:
    def __init__(self, value: Value) -> None:
        self.value = value

    def to_string(self) -> str:
        return "ok" if self.value["ok_"] else f"error: {text(self.value['error_']['message_'])}"

    def children(self) -> Iterator[tuple[str, Value]]:
        if self.value["ok_"] and any(field.name == "value_" for field in self.value.type.strip_typedefs().fields()):
            yield "value", self.value["value_"]


LINES: dict[str, Callable[[Value], str]] = {
    "Dim": dim,
    "DynShape": dyn_shape,
    "Error": lambda value: text(value["message_"]),
    "Shape": lambda value: static_shape(value.type),
    "ShapeWithLayout": lambda value: static_shape(value.type),
    "Tensor": array,
    "TensorView": array,
    "Text": text,
}


def printer_for(value: Value) -> Line | Result | None:
    if value.type.code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    found = re.fullmatch(r"xshape::(\w+)(<.*>)?", value.type.strip_typedefs().tag or "")
    if found and found[1] == "Result":
        return Result(value)
    return Line(value, LINES[found[1]]) if found and found[1] in LINES else None


gdb.pretty_printers.append(printer_for)
