"""What changed between two judges, two prompts or two months, and when?

`change` tests an old set of scores against a new one. `head_to_head` takes the two from two
conditions, and `timeline` from a judge's `history` before and after a date. `sentences` has the
words for both, and `drift` is what the library returns.
"""
