"""WebAssembly as a second target for the same compiled functions, with llvmlite alone.

One object file is already a valid module, so there is no linker. It imports its memory and its stack pointer, and its
constants lie at the bottom of that memory.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm

from ..util.writing import write_atomically
from . import inner
from .cache import _checked, _checksum, cache_folder
from .fingerprint import Fingerprint, _code_words
from .pipeline import _reached_from
from .progress import PROGRESS

EXPORT = "call"
_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+simd128,+bulk-memory,+sign-ext,+nontrapping-fptoint"
_MANY_FLAGS = re.compile(r"bitcast <(32|64) x i1> (%\S+) to i\d+")
_PAIR_PRODUCTS = re.compile(  # as `vectors.pair_products` writes them
    r"(%\S+) = sext <(\d+) x i16> (%\S+) to .*\n\s*(%\S+) = sext <\2 x i16> (%\S+) to .*\n"
    r"\s*%\S+ = mul <\2 x i32> \1, \4\n(?:\s*%\S+ = shufflevector .*\n){2}\s*(%\S+) = add .*"
)


def as_helper(kernel: Any) -> Any:
    """A kernel as a function that compiled code may call."""
    return inner(kernel.py_func)


def module_of(function: Callable[..., int], struct: np.dtype[Any]) -> bytes:
    """A module of `function(struct, int64, int64) -> int64`, and of all that it calls. It is cached like a kernel.

    Its one export is `call(result, error, struct, first, second)`. The first three are addresses, and it returns 0.
    """
    fingerprint, signature = Fingerprint(function), (numba.from_dtype(struct), numba.int64, numba.int64)
    this: Any = sys.modules[__name__]
    own = list(_code_words(this.__loader__.get_code(__name__)))
    key = f"{fingerprint.digest}{signature}{own}{numba.config.BOUNDSCHECK}"  # type: ignore[attr-defined]
    folder, name = cache_folder(), f"webassembly-{hashlib.sha256(key.encode()).hexdigest()[:24]}"
    if folder and (module := _checked(folder / name)):
        return module
    PROGRESS.begin("WebAssembly", 1 + sum(not helper.overloads for helper in fingerprint.helpers), kept=bool(folder))
    try:
        module = _emit(*_linked(function, signature))
    finally:
        PROGRESS.end()
    try:
        if folder:
            write_atomically(folder / name, _checksum(name, module) + module)
    except OSError as error:
        PROGRESS.not_kept(error)
    return module


def _linked(function: Callable[..., int], signature: tuple[Any, ...]) -> tuple[str, str]:
    """The IR of a function and of all that it reaches, before any optimisation, and its name there."""
    dispatcher: Any = inner(function)
    dispatcher.compile(signature)
    result = dispatcher.overloads[signature]
    module = result.library._final_module.clone()
    for library in _reached_from(result.library):
        module.link_in(library._get_module_for_linking(), preserve=True)
    return str(module), result.fndesc.llvm_func_name


def _emit(text: str, name: str) -> bytes:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(_TRIPLE).create_target_machine(features=_FEATURES, opt=3, codemodel="default")
    text = re.sub(rf"(?m)^(define .*{re.escape(name)}.*\))[^()]*\{{$", rf'\1 "wasm-export-name"="{EXPORT}" {{', text)
    module = llvm.parse_assembly(re.sub(r"(?m)^target .*$", "", _with_own_instructions(text)))
    module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
    for number, value in enumerate([*module.functions, *module.global_variables]):
        if value.name == name:
            value.name = EXPORT
        elif not value.is_declaration:
            value.name, value.linkage = f"f{number}", "internal"  # numba's names are longer than the code
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


def _with_own_instructions(text: str) -> str:
    """Spell out two operations on long vectors. LLVM makes one slow there, and the other wrong: it lost legal moves."""
    added = dict.fromkeys(
        ("declare i32 @llvm.wasm.bitmask.v16i8(<16 x i8>)", "declare <4 x i32> @llvm.wasm.dot(<8 x i16>, <8 x i16>)")
    )

    def bits(found: re.Match[str]) -> str:
        lanes = int(found[1])
        added[_bits_function(lanes)] = None
        return f"call i{lanes} @bits.{lanes}(<{lanes} x i1> {found[2]})"

    def products(found: re.Match[str]) -> str:
        lanes, kind = int(found[2]), f"<{found[2]} x i16>"
        added[_products_function(lanes)] = None
        return f"{found[6]} = call <{lanes // 2} x i32> @products.{lanes}({kind} {found[3]}, {kind} {found[5]})"

    return "\n".join([_PAIR_PRODUCTS.sub(products, _MANY_FLAGS.sub(bits, text)), *added])


def _lanes(vector: str, kind: str, places: range) -> str:
    chosen = ", ".join(f"i32 {place}" for place in places)
    return f"shufflevector {kind} {vector}, {kind} poison, <{len(places)} x i32> <{chosen}>"


def _bits_function(lanes: int) -> str:
    lines = [f"define i{lanes} @bits.{lanes}(<{lanes} x i1> %flags) alwaysinline {{", f"%all0 = add i{lanes} 0, 0"]
    for first in range(0, lanes, 16):
        lines += [
            f"%some{first} = {_lanes('%flags', f'<{lanes} x i1>', range(first, first + 16))}",
            f"%bytes{first} = sext <16 x i1> %some{first} to <16 x i8>",
            f"%mask{first} = call i32 @llvm.wasm.bitmask.v16i8(<16 x i8> %bytes{first})",
            f"%short{first} = trunc i32 %mask{first} to i16",
            f"%long{first} = zext i16 %short{first} to i{lanes}",
            f"%placed{first} = shl i{lanes} %long{first}, {first}",
            f"%all{first + 16} = or i{lanes} %all{first}, %placed{first}",
        ]
    return "\n".join([*lines, f"ret i{lanes} %all{lanes}", "}"])


def _products_function(lanes: int) -> str:
    shorts, ints = f"<{lanes} x i16>", f"<{lanes // 2} x i32>"
    lines = [
        f"define {ints} @products.{lanes}({shorts} %a, {shorts} %b) alwaysinline {{",
        f"%all0 = freeze {ints} poison",
    ]
    for first in range(0, lanes, 8):
        lines += [f"%{name}{first} = {_lanes(f'%{name}', shorts, range(first, first + 8))}" for name in "ab"]
        insert = (
            f"@llvm.vector.insert.v{lanes // 2}i32.v4i32({ints} %all{first}, <4 x i32> %sums{first}, i64 {first // 2})"
        )
        lines += [
            f"%sums{first} = call <4 x i32> @llvm.wasm.dot(<8 x i16> %a{first}, <8 x i16> %b{first})",
            f"%all{first + 8} = call {ints} {insert}",
        ]
    declared = f"declare {ints} @llvm.vector.insert.v{lanes // 2}i32.v4i32({ints}, <4 x i32>, i64)"
    return "\n".join([*lines, f"ret {ints} %all{lanes}", "}", declared])
