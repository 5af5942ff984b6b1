"""The floor's verdict beside that of cargo by hand: on a project as it is, and with each of three planted faults."""

from benchmarks.by_hand import ByHand
from benchmarks.copies import adopted

_DOCTEST = '/// ```\n/// assert_eq!("1".len(), 2);\n/// ```\npub const PLANTED_DOCTEST: u8 = 0;'
_WARNING = "#[warn(dead_code)]\nfn planted_warning() {}"
FAULTS = {
    "a failing test": lambda copy: copy.add_failing_test(),
    "a failing doctest": lambda copy: copy.add(_DOCTEST),
    "a warning": lambda copy: copy.add(_WARNING),
}


def run(bench):
    for project in bench.projects:
        ours = adopted(bench, project)
        by_hand = ByHand(bench, project, ours)
        has_doctests = ours.main_package.library and ours.main_package.library.doctest
        with bench.ours(ours.root) as host:
            _compare(bench, f"{project.name}: as it is", host, by_hand, "green")
            for fault, plant in FAULTS.items():
                if "doctest" in fault and not has_doctests:
                    continue
                for copy in (ours, by_hand.copy):
                    copy.restore()
                    plant(copy)
                _compare(bench, f"{project.name}: with {fault}", host, by_hand, "red")


def _compare(bench, label, host, by_hand, expected):
    reply = host.call("floor")
    theirs = "green" if by_hand.run() else "red"
    # Red for another reason would be agreement by chance.
    agrees = reply.status == theirs == expected and (expected == "green" or "planted_" in reply.text.lower())
    if not agrees:
        bench.disagree(label)
    bench.note(label, reply.status, f"cargo by hand {theirs}", "agree" if agrees else "VERDICTS DIFFER")
