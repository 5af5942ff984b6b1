"""What a verdict did not check: the code, features, targets and crates that its builds left out.

Cargo reports what it compiled and never what it did not, so that is worked out here. `modules` gives the `cfg`
predicates on the way from each target to each file. `compilations` says with which options cargo compiles each target
under a selection. Code is unchecked if its predicates are false in every such compilation. A predicate that depends on
something unknown counts as true, so nothing is called unchecked without cause. Where a macro hides the answer, rustc's
own record of the files that it read decides. None of this changes a verdict's status.

`gaps` answers for a whole run, and `drafts` for a few files.
"""
