"""An item's prompt, or the reason why it cannot be put."""

from collections.abc import Mapping

from judgeviz.judges.backend import TOO_LONG, Backend, Unscored
from judgeviz.judges.prompts import Form, Prompt
from judgeviz.judges.spec import RunSpec

SHORTENED = "the item was shortened to fit the model"
_LABEL_TOKENS = 8
_MARK = " [...]"


def fit_prompt(
    form: Form, item: Mapping[str, object], spec: RunSpec, backend: Backend
) -> tuple[Prompt | Unscored, bool]:
    """The prompt, and whether it was shortened. Only the item's own text is ever cut."""
    fields = {name: text for name, text in item.items() if isinstance(text, str) and text.strip()}
    if empty := [name for name in item if name not in fields]:
        return Unscored(f"the item has no {empty[0]}"), False
    reserve = spec.max_new_tokens if spec.method == "generate" else _LABEL_TOKENS

    def cut_to(length: int) -> Prompt:
        return form.prompt({n: t[:length] + _MARK * (len(t) > length) for n, t in fields.items()})

    fits, too_long = 0, max(map(len, fields.values()))
    if backend.fits(cut_to(too_long), reserve):
        return cut_to(too_long), False
    while spec.too_long == "shorten" and too_long - fits > 1:
        middle = (fits + too_long) // 2
        if backend.fits(cut_to(middle), reserve):
            fits = middle
        else:
            too_long = middle
    if not fits:
        return Unscored(TOO_LONG), False
    return cut_to(fits), True
