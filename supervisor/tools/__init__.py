"""A typed tool, and what derives from it: strict decoding, schemas and the command line."""
