"""Two judges that were set up differently never share a revision, and so never their scores."""

from judgeviz.judges.function.revision import revision_of


class Judge:
    def __init__(self, keywords="", api_key=""):
        self.prompt, self.strictness, self.calls = "Rate it.", 0, 0
        self.keywords, self.api_key = keywords, api_key

    def add_rule(self, rule):
        self.prompt += rule
        return self

    def with_strictness(self, more):
        self.strictness += more
        return self

    def __call__(self, item):
        self.calls += 1
        if not self.prompt.endswith("."):
            self.prompt += "."
        return 3


def test_what_it_was_set_up_with_counts():
    judges = [Judge(), Judge().add_rule(" Be kind."), Judge().add_rule(" Be harsh.")]
    judges += [Judge().with_strictness(1), Judge("answer,refund,cancel,sorry")]
    judges += [Judge("thanks,refund,cancel,sorry"), Judge("thanks|refund|cancel|sorry")]
    assert len(set(map(revision_of, judges))) == len(judges)


def test_its_key_and_its_count_of_calls_do_not():
    used = Judge(api_key="k" * 30)
    used({})
    assert revision_of(used) == revision_of(Judge(api_key="j" * 30))


def test_what_judging_adds_to_is_no_setting_whatever_its_method_is_called():
    class Logging(Judge):
        def __init__(self):
            super().__init__()
            self.tries, self.api_keys = 0, "k" * 30

        def with_retry(self, item):
            self.tries += 1
            return super().__call__(item)

        def __call__(self, item):
            return self.with_retry(item)

    used, fresh = Logging(), Logging()
    used({})
    used.api_keys = "j" * 30
    assert revision_of(used) == revision_of(fresh)
