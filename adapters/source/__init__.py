"""Reading Rust source without compiling it.

`index` gives the `facts` of each file, which `extract` finds in one tree-sitter parse and `store` caches. They serve
conform, specmap, health and draft validation. `declarations` and `crate_files` serve navigation. `tokens` works on the
lexer alone, and `module_files` says where rustc looks for a module's file.
"""
