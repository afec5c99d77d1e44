"""LoRA adapters that learn gold, and their controls."""
