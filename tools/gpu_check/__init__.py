"""The parts of tools/gpu-check. They need only Python's standard library."""
