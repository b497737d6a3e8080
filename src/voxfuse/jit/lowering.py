"""Each operation of `lanes` as LLVM vector instructions, which LLVM fits to the CPU at hand."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from voxfuse.jit import host, lanes
from voxfuse.jit.lanes import LANES

_FAST = ("contract", "reassoc", "nsz")
_WIDE = 4 * LANES if "+avx512f" in host.cpu()[1].split(",") else LANES


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int = LANES) -> None:
        self.element, self.count = element, count
        super().__init__(f"Lanes({count} x {element})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.element).get_value_type(), kind.count))


class _Call:
    """One call that is being lowered, with its arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.result = signature.args, signature.return_type

    def lanes(self, index: int, kind: Any = None) -> Any:
        """An argument as lanes; a scalar is cast to the element type and repeated."""
        if isinstance(self.kinds[index], LanesType):
            return self.values[index]
        kind = kind or _first_lanes(*self.kinds)
        scalar = self.context.cast(self.builder, self.values[index], self.kinds[index], kind.element)
        blank = self.context.get_value_type(kind)(ir.Undefined)
        first = self.builder.insert_element(blank, scalar, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), kind.count)(None))

    def address(self, array: int, offset: Any, count: int = LANES) -> Any:
        """The address of the lanes that start `offset` elements into an argument."""
        data = self.context.make_array(self.kinds[array])(self.context, self.builder, self.values[array]).data
        pointee = self.context.get_value_type(LanesType(self.kinds[array].dtype, count))
        return self.builder.bitcast(self.builder.gep(data, [offset]), pointee.as_pointer())

    def intrinsic(self, name: str, *arguments: Any, flags: tuple[str, ...] = _FAST) -> Any:
        kind = ir.FunctionType(self.context.get_value_type(self.result), [value.type for value in arguments])
        suffix = f"v{LANES}f{self.kinds[0].element.bitwidth}"
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}.{suffix}")
        return self.builder.call(function, arguments, fastmath=flags)


def _first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _define(function: Any, typer: Callable[..., Any], emit: Callable[[_Call], Any], *patterns: Any) -> None:
    type_callable(function)(lambda context: typer)
    for pattern in patterns or [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(lambda *call: emit(_Call(*call)))


def _operator(function: Any, typer: Callable[..., Any], emit: Callable[..., Any]) -> None:
    patterns = (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)
    _define(function, typer, lambda call: emit(call.builder, call.lanes(0), call.lanes(1)), *patterns)


def _arithmetic(instruction: str, *functions: Any) -> None:
    for function in functions:
        _operator(
            function,
            lambda a, b: _first_lanes(a, b),
            lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FAST),
        )


def _comparison(symbol: str, function: Any) -> None:
    _operator(
        function,
        lambda a, b: _first_lanes(a, b) and LanesType(types.boolean),
        lambda builder, a, b: builder.fcmp_ordered(symbol, a, b),
    )


def _load(call: _Call) -> Any:
    return call.builder.load(call.address(0, call.values[1], call.result.count), align=4)


def _store(call: _Call) -> Any:
    call.builder.store(call.values[2], call.address(0, call.values[1], call.kinds[2].count), align=4)
    return call.context.get_dummy_value()


def _transpose(call: _Call) -> Any:
    builder, (_, start, stride, _), half = call.builder, call.values, LANES // 2
    runs = [call.address(0, builder.add(start, builder.mul(stride, stride.type(lane)))) for lane in range(LANES)]
    rows = [builder.load(address, align=2) for address in runs]
    if isinstance(call.kinds[0].dtype, types.Integer):
        rows = [builder.sitofp(row, ir.VectorType(ir.FloatType(), LANES)) for row in rows]
    # Four perfect shuffles of the rows make a transpose.
    zips = [[first + n // 2 + n % 2 * LANES for n in range(LANES)] for first in (0, half)]
    masks = [ir.VectorType(ir.IntType(32), LANES)(order) for order in zips]
    for _ in range(4):
        rows = [builder.shuffle_vector(rows[n], rows[n + half], mask) for n in range(half) for mask in masks]
    for n, row in enumerate(rows):
        builder.store(row, call.address(3, stride.type(n * LANES)), align=4)
    return call.context.get_dummy_value()


def _power_of_two(call: _Call) -> Any:
    builder, integers = call.builder, ir.VectorType(ir.IntType(32), LANES)
    biased = builder.add(builder.fptosi(call.values[0], integers), integers([127] * LANES))
    return builder.bitcast(builder.shl(biased, integers([23] * LANES)), call.values[0].type)


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub, operator.isub)
_arithmetic("fmul", operator.mul, operator.imul)
_arithmetic("fdiv", operator.truediv, operator.itruediv)
_comparison(">", operator.gt)
_comparison(">=", operator.ge)
_comparison("<", operator.lt)
_define(lanes.load, lambda row, start: LanesType(row.dtype), _load)
_define(lanes.load_wide, lambda row, start: LanesType(row.dtype, _WIDE), _load)
_define(lanes.wide_lanes, lambda: types.int64, lambda c: ir.IntType(64)(_WIDE))
_define(lanes.store, lambda row, start, values: types.none if values.element == row.dtype else None, _store)
_define(lanes.fill, lambda value: LanesType(value), lambda c: c.lanes(0, c.result))
_define(
    lanes.where,
    lambda mask, if_set, otherwise: _first_lanes(if_set, otherwise),
    lambda c: c.builder.select(c.values[0], c.lanes(1, c.result), c.lanes(2, c.result)),
)
_define(
    lanes.total,
    lambda values: values.element,
    lambda c: c.intrinsic("vector.reduce.fadd", c.values[0].type.element(0), c.values[0]),
)
_define(
    lanes.largest,
    lambda values: values.element,
    lambda c: c.intrinsic("vector.reduce.fmax", c.values[0], flags=("nnan",)),
)
_define(
    lanes.bits,
    lambda mask: types.int64,
    lambda c: c.builder.zext(c.builder.bitcast(c.values[0], ir.IntType(LANES)), ir.IntType(64)),
)
_define(lanes.lowest_bit, lambda number: types.int64, lambda c: c.builder.cttz(c.values[0], ir.IntType(1)(1)))
_define(lanes.transpose, lambda source, start, stride, target: types.none, _transpose)
_define(lanes.rounded, lambda values: values, lambda c: c.intrinsic("rint", c.values[0]))
_define(lanes.power_of_two, lambda exponents: exponents, _power_of_two)
