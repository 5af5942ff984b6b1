from support.conform import app, check, host, new_call  # noqa: F401
