"""A shorter way through numba. It rests on numba's internals, which is why pyproject.toml bounds its version.

numba optimises each function and emits its machine code, and then does both again inside every caller. Here a helper
stops at LLVM's IR, and a kernel is optimised once, together with all that it reaches.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core import ir, typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import LoweringPass, PassManager, register_pass

from .progress import PROGRESS


@register_pass(mutates_CFG=False, analysis_only=False)
class _NoWrapAround(LoweringPass):
    """Take every computed index as unsigned, which spares each a test for counting from the end. Slices still may."""

    _name = "marbles_no_wrap_around"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem) or (isinstance(node, ir.Expr) and node.op == "getitem")
            if indexes and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple(tuple(map(_unsigned, index)))  # type: ignore[call-overload]
    return types.uintp if isinstance(index, types.Integer) else index


# What numba's own pipeline has beyond these serves closures, `with`, exceptions, array expressions and `parallel`.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NopythonRewrites,
    typed_passes.IRLegalization,
    _NoWrapAround,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _HelperLibrary(JITCodeLibrary):
    """One function's IR, as it was lowered, and the libraries of the functions that it calls."""

    _final_module: Any

    def add_llvm_module(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True


class _KernelLibrary(_HelperLibrary):
    """Machine code for a kernel, in which only what Python calls is visible from outside."""

    def finalize(self) -> None:
        module = self._final_module
        for library in _reached_from(self):
            module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not (function.is_declaration or function.name.startswith("_ZN7cpython")):
                function.linkage = "internal"
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        options.loop_vectorization = True
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(module, builder)
        self._finalize_final_module()


def _reached_from(root: Any) -> list[Any]:
    """Each library once, and after one that calls it: the linker drops a function that nothing has called yet."""
    order: dict[Any, None] = {}

    def visit(library: Any) -> None:
        if library not in order:
            for callee in library._linking_libraries if isinstance(library, _HelperLibrary) else ():
                visit(callee)
            order[library] = None

    visit(root)
    return list(order)[-2::-1]


def _pipelines(state: Any, library: type[JITCodeLibrary]) -> list[PassManager]:
    PROGRESS.advance()
    state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
    state.library.enable_object_caching()
    manager = PassManager("marbles")
    for step in _PASSES:
        manager.add_pass(step)
    manager.finalize()
    return [manager]


class HelperCompiler(CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        # There is no machine code to point to. Callers use the entry point only as a key.
        self.state.targetctx = self.state.targetctx.subtarget(get_executable=lambda *_: object())
        return _pipelines(self.state, _HelperLibrary)


class KernelCompiler(CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        return _pipelines(self.state, _KernelLibrary)
