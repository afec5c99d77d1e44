"""What changed between two judges, two prompts or two months, and when?

`change` tests two `sides`, an old set of scores and a new one. `head_to_head` takes them from two
conditions, and `timeline` from a judge's `history` before and after a date. `sentences` has the
words for both, and `drift` is what the library returns.
"""
