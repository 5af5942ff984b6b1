from support.analyzers import bare_std  # noqa: F401
