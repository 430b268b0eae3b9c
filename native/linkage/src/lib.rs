//! Reads ELF, PE and Mach-O files and predicts what the OS loader does with them.
