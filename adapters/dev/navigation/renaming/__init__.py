"""Renaming an item, and checking that the program still means what it did.

A rename is right if every name resolves to the same definition afterwards. Only two spellings can be affected, the old
name and the new one, so it is enough to look at each place that has either.

1. rust-analyzer proposes the edits (`planning`, `moving`), and resolves each such place before and after (`meaning`).
2. rustc checks the result in the shadow, in at most three builds (`compiling`).
3. What neither of them saw is listed, with every mention of the old name that is left (`leftovers`).

`exposure` refuses to change a name that the program's users may see. `files` gives the final bytes, and `writing` saves
them all or none.
"""
