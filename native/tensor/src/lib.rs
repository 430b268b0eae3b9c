//! Dtypes, layouts, the op table and its rules, and the Backend trait.
