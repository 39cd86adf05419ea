"""Runs the library's causal attention on data, with Cube and Vector at work together.

The source is in library/flash_attention.py.

Try it:  ascendsim run kernels/flash_attention.py
"""

import numpy as np

from ascendsim.kernels.library.attention_tiling import Attention
from ascendsim.kernels.library.flash_attention import flash_attention


def main() -> None:
    shape = Attention(batch=2, heads=1, kv_heads=1, queries=300, keys=300, depth=128, causal=True)
    blocks = 3
    q, k, v = np.random.default_rng(0).standard_normal((3, 2, 300, 128)).astype(np.float16)
    out = np.zeros_like(q)
    s, p, o = (np.zeros(each, np.float32) for each in shape.workspaces(blocks))
    flash_attention[blocks](q, k, v, out, s, p.astype(q.dtype), o, shape)

    weights = np.tril(np.exp(q.astype(float) @ k.astype(float).swapaxes(1, 2) / np.sqrt(128)))
    np.testing.assert_allclose(out, weights / weights.sum(-1, keepdims=True) @ v, atol=2e-3)


if __name__ == "__main__":
    main()
