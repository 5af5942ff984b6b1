"""Work ahead: doing the floor's compiling after each saved edit, before anyone asks for it."""
