"""Real model servers on loopback, for the tests and benchmarks that need one.

`ollama` and `llama-server` are found on PATH, or through OLLAMA and LLAMA_SERVER.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import snapshot_download

from tests.support.loopback import QUIET, free_port, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NAME = "smollm2"


def program(name: str) -> str | None:
    return os.environ.get(name.upper().replace("-", "_")) or shutil.which(name)


@contextmanager
def ollama(folder: Path, context: int = 512) -> Iterator[str]:
    """Serves MODEL as NAME, and leaves its GGUF in `folder`."""
    address, command = f"127.0.0.1:{free_port()}", str(program("ollama"))
    variables = os.environ | {
        "HOME": str(folder),
        "OLLAMA_HOST": address,
        "OLLAMA_MODELS": str(folder / "models"),
        "OLLAMA_CONTEXT_LENGTH": str(context),
        "OLLAMA_NO_CLOUD": "1",
    }
    wanted = ["*.json", "model.safetensors"]
    snapshot = snapshot_download(MODEL, allow_patterns=wanted, ignore_patterns="*/*")
    source = shutil.copytree(snapshot, folder / "source")
    (source / "Modelfile").write_text("FROM .\n")
    with serving([command, "serve"], f"http://{address}/", env=variables, **QUIET):
        create = [command, "create", NAME]
        subprocess.run(create, cwd=source, env=variables, check=True, capture_output=True)
        yield f"http://{address}/v1"


@contextmanager
def llama_server(ollama_folder: Path, context: int = 512) -> Iterator[str]:
    """Serves the GGUF that `ollama` made, with its prompt cache on, as it is by default. The
    weights are widened to float32, since a build without bfloat16 kernels is very slow on them."""
    blobs = (ollama_folder / "models" / "blobs").iterdir()
    narrow, gguf = max(blobs, key=lambda blob: blob.stat().st_size), ollama_folder / "f32.gguf"
    server, port = Path(str(program("llama-server"))), free_port()
    subprocess.run(
        [server.with_name("llama-quantize"), narrow, gguf, "F32"], check=True, capture_output=True
    )
    command = [str(server), "-m", str(gguf), "--alias", NAME, "--parallel", "1"]
    command += ["--host", "127.0.0.1", "--port", str(port), "--ctx-size", str(context)]
    with serving(command, f"http://127.0.0.1:{port}/health", **QUIET):
        yield f"http://127.0.0.1:{port}/v1"
