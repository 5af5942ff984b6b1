"""The optional `dev` tool set: check, test and navigate on the same runner and analyzer."""
