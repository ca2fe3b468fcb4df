"""What `benchmark.py` is made of: its inputs, its instruments, and one function per workload."""
