"""How many examples a property test gets."""

from hypothesis import settings


def examples(in_the_whole_suite):
    """The quick part tries a fifth of them, as it does of Hypothesis's default of 100."""
    return in_the_whole_suite * settings().max_examples // 100
