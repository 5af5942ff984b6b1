"""Renaming an item, and showing that the program still means what it did.

A rename is right if every name resolves to the same definition afterwards. Only two spellings can be affected, the old
name and the new one, so it is enough to look at each place that has either. Two resolvers are asked:

1. rust-analyzer proposes the edits (`planning`), and resolves each such place before and after them (`meaning`). That
   covers variables, but only one configuration, and no macro's body or doc example.
2. rustc compiles the result under each configuration that holds such a place (`configurations`, `compiling`). Where the
   analyzer could not see, the item is marked `#[deprecated]` before and after, so that rustc lists its uses.

`exposure` finds names that the running program shows as text, which no resolver sees. `files` gives the final bytes,
and `writing` saves them all or none.
"""
