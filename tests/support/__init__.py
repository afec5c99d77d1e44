"""Simulated judges and servers on loopback, which the benchmarks borrow too."""
