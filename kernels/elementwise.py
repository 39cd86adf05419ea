"""Runs the library's add, mul, swiglu and cast on data, with tiles that are chosen by hand.

The source is in library/elementwise.py.

Try it:  ascendsim run kernels/elementwise.py
"""

import numpy as np

from ascendsim import asc
from ascendsim.kernels.library.elementwise import Layout, View, add, cast, mul, swiglu
from ascendsim.kernels.library.tiles import Tiles


def main() -> None:
    rng = np.random.default_rng(0)
    x, z = rng.standard_normal((3, 100, 250)).astype(np.float16), np.zeros((3, 100, 250), "f2")
    tiles, dense = Tiles(rows=100, columns=250, height=16, width=256), View((25000, 250, 1))
    bias, scale = x[0, 0].copy(), x[:, :, :1].copy()
    add[7](x, bias, z, Layout(tiles, asc.float16, dense, View((0, 0, 1)), planes=(3,)))
    np.testing.assert_array_equal(z, x + bias)
    mul[7](x, scale, z, Layout(tiles, asc.float16, dense, View((100, 1, 0)), planes=(3,)))
    np.testing.assert_array_equal(z, x * scale)

    half, tiles = np.zeros((3, 100, 125), np.float32), Tiles(300, 125, height=32, width=128)
    swiglu[5](x, half, Layout(tiles, asc.float32, View((250, 1)), View((250, 1), start=125)))
    gate, up = np.split(x.astype(np.float64), 2, axis=-1)
    np.testing.assert_allclose(half, gate * up / (1 + np.exp(-gate)), rtol=1e-5)

    whole, route = np.zeros(x.shape, np.int32), ((asc.int32, asc.RoundMode.CAST_TRUNC),)
    cast[8](x, whole, Tiles(1, x.size, height=1, width=4096), route)
    np.testing.assert_array_equal(whole, x.astype(np.int32))


if __name__ == "__main__":
    main()
