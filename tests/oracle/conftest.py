from support.analyzers import bare_std, scripted  # noqa: F401
