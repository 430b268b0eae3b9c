use tenon_linkage::{Explainer, NoCatalog, Report};

fn explain(log: &str) -> Report {
    Explainer::new(&NoCatalog).text(log)
}

fn first_lines(log: &str) -> Vec<String> {
    let findings = explain(log).findings;
    findings.iter().map(|finding| format!("{} [{}]", finding.summary, finding.code)).collect()
}

#[test]
fn each_message_gives_its_finding() {
    let cases: Vec<_> = include_str!("messages.txt").split("\n\n").skip(1).collect();
    assert!(cases.len() > 30);
    for case in cases {
        let (expected, log): (Vec<_>, Vec<_>) =
            case.lines().partition(|line| line.starts_with("=> "));
        let expected: Vec<_> = expected.iter().map(|line| &line[3..]).collect();
        assert_eq!(first_lines(&log.join("\n")), expected, "{case}");
    }
}

#[test]
fn a_cut_message_never_panics() {
    for line in include_str!("messages.txt").lines() {
        for cut in (0..line.len()).filter(|cut| line.is_char_boundary(*cut)).step_by(3) {
            assert!(!explain(&line[..cut]).findings.is_empty());
            assert!(!explain(&line[cut..]).findings.is_empty());
        }
    }
}

#[test]
fn a_text_without_a_load_failure_is_no_error() {
    for log in ["", "java.lang.NullPointerException\n\tat a.B.c(B.java:1)"] {
        let report = explain(log);
        assert!(report.find("UNKNOWN").is_some() && !report.has_errors(), "{report}");
    }
}

#[test]
fn an_unlinked_method_gets_its_jni_name() {
    let report = explain("java.lang.UnsatisfiedLinkError: 'void a.b_c.D$E.f(int)'");
    assert_eq!(report.findings[0].evidence[0], "wanted: Java_a_b_1c_D_00024E_f");
}
