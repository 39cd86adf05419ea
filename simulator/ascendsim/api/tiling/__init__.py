"""What a Matmul object is told beforehand: types and tilings, their rules, and host tiling."""
