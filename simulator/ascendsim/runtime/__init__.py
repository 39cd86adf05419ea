"""Running kernels: cores, buffers, queues and the Matmul object, below any one front end."""
