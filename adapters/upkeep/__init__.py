"""Setting a project up and looking after it: init, health, tripwires, the ledger and the codemod."""
