"""A private copy of the workspace with its own target folder, where cargo checks drafts that are not saved.

Why its verdict is cargo's on a clean copy. Each file lies at its own absolute path under the shadow, and the paths in
cargo's configuration are redirected there, so every relative path leads where it does for the user, and none leads back
to the user's files. Before each use the copy is made equal to the files that git does not ignore, and to those others
that the build needs. A file that changed gets a new modification time, so cargo rebuilds what read it; so are
the packages whose macros may have read it. A draft lies in the copy for one run of cargo.
Afterwards the draft goes, with all that was built from it and all that its build wrote. One caller holds the shadow at
a time, and a record on disk lets the next one finish the cleaning if that caller died.

| Job | Modules |
|---|---|
| The way in, taking turns, what is remembered | `session`, `lock`, `state`, `first_build` |
| Keeping the copy current | `following`, `scanning`, `tree`, `repository` |
| Which ignored or outside files the build needs | `extras`, `missing` |
| Running cargo | `checking`, `budget`, `compiling`, `outcome`, `redirects` |
| Laying drafts, and removing them | `drafting`, `traces` |
"""
