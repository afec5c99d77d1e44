"""A model by name or folder, with its adapter merged in if it is one."""

from pathlib import Path
from typing import Any

import numpy as np
import transformers
from huggingface_hub.errors import GatedRepoError

from judgeviz.errors import InputError
from judgeviz.judges.local import hardware
from judgeviz.judges.local.tokens import Tokens
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.study.families import tuning_in_name


def load_model(spec: JudgeSpec, device: str) -> tuple[Any, Tokens]:
    if record := TrainingRecord.of(spec.model):
        base = spec.model_copy(update={"model": record.model, "revision": record.revision})
        model, tokens = load_model(base, device)
        return _merged(model, spec.model), tokens
    too_big = f"{spec.model} does not fit in memory. Choose a smaller model."
    with hardware.memory_refused_with(too_big):
        model, tokenizer = _load(spec, device)
    chat = _is_tuned_to_chat(spec.model, model, tokenizer) if spec.chat is None else spec.chat
    if chat and not tokenizer.chat_template:
        raise InputError(f"{spec.model} has no chat template. Remove `chat = true`.")
    return model, Tokens(tokenizer, chat, model.config.is_encoder_decoder)


def positions_of(model: Any, tokens: Tokens) -> int:
    """How many tokens the model can read."""
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    return positions or tokens.tokenizer.model_max_length


def revision_of(spec: JudgeSpec) -> str | None:
    if Path(spec.model).is_dir():
        return None
    config = transformers.utils.cached_file(spec.model, "config.json", revision=spec.revision)
    return Path(str(config)).parent.name


def _is_tuned_to_chat(name: str, model: Any, tokenizer: Any) -> bool:
    """Some base models ship a chat template. They do not stop where its turns end."""
    if not tokenizer.chat_template:
        return False
    if tuning := tuning_in_name(Path(name).name):
        return tuning == "instruct"
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "\ue000"}]
    ending = tokenizer.apply_chat_template(turns, tokenize=False).rpartition("\ue000")[2]
    stops = {tokenizer.eos_token_id, *np.atleast_1d(model.generation_config.eos_token_id).tolist()}
    marks = set(tokenizer.encode(ending, add_special_tokens=False)) & {
        *tokenizer.added_tokens_decoder
    }
    return not marks or bool(marks & stops)


def _merged(model: Any, adapter: str) -> Any:
    import peft

    # transformers calls every T5's embeddings tied, though flan-T5 loads an output layer of its
    # own. peft would take the difference for the merge's doing, and warn.
    tied = model.get_output_embeddings().weight is model.get_input_embeddings().weight
    model.config.tie_word_embeddings = tied
    return peft.PeftModel.from_pretrained(model, adapter).merge_and_unload().eval()


def _load(spec: JudgeSpec, device: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source: dict[str, Any] = {"revision": spec.revision, "trust_remote_code": False}
    try:
        kind = _model_class(transformers.AutoConfig.from_pretrained(spec.model, **source))
        model: Any = kind.from_pretrained(spec.model, dtype=hardware.precision(device), **source)
        # Mistral's own tokenizer has no chat template to read, and cannot keep text literal.
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
            spec.model, mistral_format=False, **source
        )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return model.to(device).eval(), tokenizer
    except (OSError, ValueError, ImportError) as why:
        raise InputError(_remedy(spec.model, why)) from why


def _model_class(config: Any) -> Any:
    """A model that also reads images, such as Mistral 3, judges text as any other does."""
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    reads_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if reads_images and type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForImageTextToText
    return transformers.AutoModelForCausalLM


def _remedy(model: str, why: Exception) -> str:
    if isinstance(why.__cause__, GatedRepoError):
        return (
            f"{model} is gated. Accept its terms on its Hugging Face page, then run "
            "`hf auth login` or set HF_TOKEN."
        )
    if isinstance(why, ImportError):
        return f"{model} needs a package that is not installed: {' '.join(str(why).split())}"
    if isinstance(why, ValueError):
        return (
            f"{model} is not a language model that transformers runs without remote code "
            f"({str(why).splitlines()[0]}). Choose another, or put it behind a server."
        )
    return (
        f"{model} could not be loaded. Check that it is a folder or a Hugging Face name such as "
        "HuggingFaceTB/SmolLM2-360M-Instruct and that the hub can be reached; for a private "
        "model, set HF_TOKEN."
    )
