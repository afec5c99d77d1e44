"""Models on this machine. With training, the only code that imports torch."""
