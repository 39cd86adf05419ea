"""The instruction set: what each instruction reads, writes and computes. Not what it costs."""
