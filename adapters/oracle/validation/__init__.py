"""`tcg_validate`: the verdict of a compiler and of the conform gate on unsaved drafts."""
