"""New instructions from a writer model, which reads the judge's errors and the raters' notes.

The idea is GEPA's (Agrawal et al., arXiv 2507.19457).
"""

import re
from collections.abc import Sequence
from typing import Any

from judgeviz.errors import InputError
from judgeviz.improving.mistakes import Mistake
from judgeviz.ingest.answers.asides import after_reasoning
from judgeviz.judges.backend import ERRORS, Answer, Request, Unscored
from judgeviz.judges.connect import Connect
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.run import Run
from judgeviz.judges.spec import JudgeSpec
from judgeviz.judges.tasks import PLACEHOLDER, SCALE_WORDS, Task, fields_in
from judgeviz.results import digest
from judgeviz.storage.receipts import receipts_in

# Models that reason take no other temperature.
_TEMPERATURE, _MOST_TOKENS = 1.0, 1024
_LONGEST_TEXT, _LONGEST_INSTRUCTIONS = 1500, 8000
_FENCED = re.compile(r"```[\w-]*\n(.*)```", re.DOTALL)

_REQUEST = """\
A language model is used as a judge, and it should give the answers that people give. These are \
its present instructions:

```
{instructions}
```

{context}

Below are items on which it disagreed with people.

{mistakes}

Work out which rules people follow that the instructions lack or get wrong. Their notes, where \
there are any, say so best. Then write the whole instructions anew. Keep what is right, state \
general rules, and do not quote these items. Do not change the scale or the form of the answer. \
Reply with the new instructions alone, in one ``` block."""


def writers_request(form: Form, mistakes: Sequence[Mistake]) -> str:
    task = form.task
    rest = task.model_copy(update={"instructions": "", "examples": ()})
    if task.is_for_a_function:
        context = f"It answers on the scale {form.scale}."
    else:
        after = Form(rest, form.scale).prompt_text
        context = f"The rest of its prompt follows them, and cannot change:\n\n```\n{after}\n```"
    return _REQUEST.format(
        instructions=task.instructions or "(none yet)",
        context=context,
        mistakes="\n\n".join(_described(n, mistake) for n, mistake in enumerate(mistakes, 1)),
    )


def ask_writer(writer: JudgeSpec, request: str, seed: int, run: Run, connect: Connect) -> str:
    """Its reply, or nothing if it did not finish one. Replies are kept beside the study, so that a
    search that is resumed takes the same path and pays for none again."""
    revision = writer.function.revision if writer.function else writer.revision
    key = digest("writer", writer.judge_name, revision, request, seed).hex()
    with receipts_in(run.folder.path) as replies:
        if key not in replies:
            backend: Any = connect(writer)
            if writer.is_local:
                run.budget.spend()
            else:  # These count each of their own tries.
                (backend.client if writer.server else backend).budget = run.budget
                backend.receipts = {}
            prompt = Prompt(request, "", (), read_whole=True)
            (reply,) = backend.generate([Request(prompt, _TEMPERATURE, 1, _MOST_TOKENS, seed)])
            if isinstance(reply, Unscored) and reply.reason in ERRORS:
                raise InputError(f"The writer {writer.judge_name} failed: {reply.answer}")
            replies[key] = reply.text if isinstance(reply, Answer) and not reply.cut_off else ""
        return replies[key]


def instructions_in(reply: str, task: Task) -> str | None:
    """None where the reply has no instructions that could stand in for the task's."""
    said = after_reasoning(reply)
    fenced = _FENCED.search(said)
    allowed = (*SCALE_WORDS, *task.placeholders)
    # Any other name in braces would be filled from the item.
    instructions = PLACEHOLDER.sub(
        lambda name: name[0] if name[1] in allowed else f"({name[1]})",
        fenced[1] if fenced else said,
    ).strip()
    too_long = len(instructions) > max(_LONGEST_INSTRUCTIONS, 2 * len(task.instructions))
    hides_the_item = {*fields_in(task.instructions)} - {*fields_in(instructions)}
    return None if too_long or hides_the_item else instructions or None


def _described(number: int, mistake: Mistake) -> str:
    lines = [f"# Item {number}"]
    lines += [f"{name}: {_shortened(text)}" for name, text in mistake.fields.items()]
    lines.append(f"The judge's score: {mistake.score}")
    if mistake.answer.strip() not in ("", mistake.score):
        lines.append(f"The judge's answer: {_shortened(mistake.answer)}")
    lines.append(f"People's score: {mistake.gold}")
    if mistake.note:
        lines.append(f"People's note: {_shortened(mistake.note)}")
    return "\n".join(lines)


def _shortened(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]} [...] {text[-half:]}"
