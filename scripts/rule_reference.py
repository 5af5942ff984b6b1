"""Prints docs/rules.md from the rules' docstrings: `python scripts/rule_reference.py > docs/rules.md`."""

from rust_ai_native.adapters.conform.pages import rules_page

if __name__ == "__main__":
    print(rules_page(), end="")
