"""Every finding keeps its direction at four times the steps, unless its lesson says it fades."""

from slow import test_findings as findings


class TestLesson1(findings.TestLesson1):
    times = 4


class TestLesson2(findings.TestLesson2):
    times = 4


class TestLesson3(findings.TestLesson3):
    times = 4
