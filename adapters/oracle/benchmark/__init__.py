"""`tcg_bench`: the oracle against cargo, on a corpus of drafts."""
