"""`--require` and `--fail-on`, as `audit` and `check` take them."""

from collections.abc import Sequence
from typing import Annotated

import typer

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.scorecard import gate
from judgeviz.analysis.scorecard.findings import Status
from judgeviz.analysis.scorecard.verdict_sentences import check_failure, requirement_failure
from judgeviz.cli.output import print_note
from judgeviz.metrics.bounds import Requirement

Require = Annotated[
    list[str] | None,
    typer.Option(metavar="'self_alpha>=0.8'", help="Exit 1 unless every judge meets it."),
]
FailOn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LINE|FINDING",
        help="Exit 1 where a judge fails this line of its scorecard, or has this finding.",
    ),
]


class Gate:
    """It is made before the work, so that a mistyped option costs nothing."""

    def __init__(self, require: Sequence[str] | None, fail_on: Sequence[str] | None) -> None:
        self._requirements = [Requirement.parse(text) for text in require or []]
        self._targets = [gate.parse_target(name) for name in fail_on or []]

    def failures(self, audit: Audit) -> dict[str, list[str]]:
        """For each thing that was asked, a sentence on each judge that fails it."""
        failed = {
            required.text: [
                requirement_failure(required, unmet) for unmet in gate.unmet(required, audit.judges)
            ]
            for required in self._requirements
        }
        for target in self._targets:
            failed[target] = []
            for audited in audit.judges:
                failing = filter(gate.fails, gate.checks_for(target, audited))
                failed[target] += [check_failure(target, audited, check) for check in failing][:1]
        if not audit.judges:
            return {asked: [f"The study has no scores to meet {asked}."] for asked in failed}
        return failed

    def exit(self, audit: Audit) -> typer.Exit:
        """Say what failed, and what could not be checked, on stderr."""
        for target in self._targets:
            checks = (check for judge in audit.judges for check in gate.checks_for(target, judge))
            if all(check.status == Status.UNCHECKED for check in checks):
                print_note(
                    f"Warning: this study cannot check {target}, so it cannot fail.", "yellow"
                )
        failures = [failure for failed in self.failures(audit).values() for failure in failed]
        for failure in failures:
            print_note(failure)
        return typer.Exit(1 if failures else 0)
