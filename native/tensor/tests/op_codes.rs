//! Keeps Java's `OpCode` in step with the op table.

use std::fmt::Write;

use tenon_tensor::table::{BinaryOp, OPS, UnaryOp};

const PATH: &str = "../../java/core/src/main/java/dev/tenon/internal/jni/OpCode.java";

fn constants(java: &mut String, class: &str, names: impl Iterator<Item = &'static str>) {
    writeln!(java, "\n  /** The {} ops. */", class.to_lowercase()).unwrap();
    writeln!(java, "  public static final class {class} {{").unwrap();
    for (code, name) in names.enumerate() {
        let words =
            name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
        let constant = words.collect::<String>().to_uppercase();
        writeln!(java, "    public static final int {constant} = {code};").unwrap();
    }
    writeln!(java, "\n    private {class}() {{}}\n  }}").unwrap();
}

#[test]
fn java_op_codes_are_current() {
    let mut java = String::from(
        "// Generated from native/tensor/src/table.rs. Do not edit.\n\
         package dev.tenon.internal.jni;\n\n\
         /** The position of each op in the op table. */\n\
         public final class OpCode {\n  private OpCode() {}\n",
    );
    constants(&mut java, "Unary", UnaryOp::ALL.iter().map(|op| op.name()));
    constants(&mut java, "Binary", BinaryOp::ALL.iter().map(|op| op.name()));
    constants(&mut java, "General", OPS.iter().map(|op| op.name));
    java.push_str("}\n");
    if std::env::var_os("TENON_REGENERATE").is_some() {
        std::fs::write(PATH, &java).unwrap();
    }
    assert!(
        std::fs::read_to_string(PATH).unwrap().lines().eq(java.lines()),
        "OpCode.java is stale: run `TENON_REGENERATE=1 cargo test --release -p tenon-tensor`"
    );
}
