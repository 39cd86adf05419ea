"""The library operators: each picks its kernels and their parameters, and launches without data.

An operator is a function of a `Run` and of keywords, which are the options of `estimate`.
`matmul/`, `gemm/`, `vector/` and `attention` hold the operators, and the other modules what they
share.
"""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module

_FAMILIES = {
    "matmul.operators": "matmul batch_matmul quant_matmul matmul_activation",
    "gemm.operator": "gemm",
    "vector.operators": "add mul cast swiglu softmax rms_norm add_rms_norm layer_norm "
    "dynamic_quant sub div maximum minimum broadcast_to neg abs square sqrt rsqrt reciprocal exp "
    "log relu sigmoid silu gelu tanh sin cos",
    "attention": "flash_attention",
}
_HOMES = {name: module for module, names in _FAMILIES.items() for name in names.split()}


class _Operators(Mapping[str, Callable[..., None]]):
    """Imports an operator, and so its kernels, when it is asked for."""

    def __getitem__(self, name: str) -> Callable[..., None]:
        operator: Callable[..., None] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return operator

    def __iter__(self) -> Iterator[str]:
        return iter(_HOMES)

    def __len__(self) -> int:
        return len(_HOMES)


OPERATORS = _Operators()
