"""Prints the device and its speed as JSON, for a dashboard that must not load torch itself."""

import json
import time

import torch

from judgeviz.judges.local import hardware


@torch.inference_mode()
def multiply_rate(device: str) -> float:
    """Operations a second in a large linear layer, run as a model's would be."""
    size, dtype = 1536 if device == "cpu" else 4096, hardware.precision(device)
    layer = torch.nn.Sequential(torch.nn.Linear(size, size, False, device, dtype))
    if device == "cpu":
        hardware.pack_weights(layer)
    inputs, times = torch.ones(size, size, device=device, dtype=dtype), []
    for _ in range(8):
        start = time.perf_counter()
        layer(inputs)[0, 0].item()
        times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)


if __name__ == "__main__":
    kind = hardware.best_device()
    memory = torch.cuda.get_device_properties(0).total_memory if kind == "cuda" else 0
    sizes = {"memory": memory, "weight_bytes": hardware.precision(kind).itemsize}
    print(json.dumps({"kind": kind, "rate": multiply_rate(kind)} | sizes))
