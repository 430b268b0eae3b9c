//! Checks each kernel against the CPU on the device at hand, and measures the device.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod bench;
mod checker;
mod elementwise;
mod gradients;
mod layers;
mod products;
mod samples;
mod totals;

use checker::Checker;
use serde_json::{Map, Value, json};
use tenon_cuda::Device;
use tenon_report::{Finding, Report, code};
use tenon_tensor::{Backend, Result};

/// A broken GPU may get everything wrong, and the report must still fit a screen.
const SHOWN: usize = 5;

type Family = (&'static str, fn(&mut Checker) -> Result<()>);

const FAMILIES: &[Family] = &[
    ("transfers", elementwise::transfers),
    ("copies", elementwise::copies),
    ("casts", elementwise::casts),
    ("elementwise ops", elementwise::ops),
    ("fused chains", elementwise::chains),
    ("ranges and random numbers", elementwise::generators),
    ("indexing", totals::indexing),
    ("reductions", totals::reductions),
    ("cumulative ops", totals::scans),
    ("sorting", totals::sorts),
    ("matmul", products::products),
    ("thin and half products", products::narrow_products),
    ("softmax, norms and other layers", layers::rows),
    ("attention", layers::attentions),
    ("convolution and pooling", layers::windows),
    ("gradients", gradients::gradients),
];

fn wrong_result(summary: String) -> Finding {
    Finding::error(code::WRONG_RESULT, summary)
        .fix("use Device.cpu() for now, and report this with the output of doctor")
}

/// The report has one further field, named after the device. A failure of the driver is an error.
pub fn run(device: &'static Device, with_rates: bool) -> Result<Report> {
    let (name, gpu) = (device.name(), device.gpu());
    let (mut findings, mut cases, mut wrong) = (Vec::new(), 0, 0);
    for (family, check) in FAMILIES {
        let mut checker = Checker::new(device);
        check(&mut checker)?;
        let (count, failed) = (checker.cases, checker.failures.len());
        log::debug!("{name}: {family}: {count} cases, {failed} wrong");
        (cases, wrong) = (cases + count, wrong + failed);
        if failed > 0 {
            let summary = format!("{name} gets {family} wrong, in {failed} of {count} cases");
            let shown = checker.failures.iter().take(SHOWN);
            findings.push(
                shown.fold(wrong_result(summary), |finding, case| finding.evidence("case", case)),
            );
        }
    }
    for kernel in device.disproved() {
        let summary = format!("{name} doesn't use {kernel}, which failed its test");
        findings.push(
            Finding::error(code::WRONG_RESULT, summary)
                .fix("report this; a slower kernel takes its place"),
        );
    }
    let census = device.kernels();
    let unused: Vec<_> = census.iter().filter(|(_, has_run)| !has_run).map(|(n, _)| n).collect();
    let (kernels, run) = (census.len(), census.len() - unused.len());
    let cublas = device.cublas()?;
    let driver = device.driver();
    let mut overview = vec![
        format!("{name}: {}, sm_{}", gpu.name, gpu.sm),
        format!("driver: {}, for CUDA {}", driver.path().display(), driver.cuda()),
        format!("matmul: {}", cublas.as_deref().unwrap_or("Tenon's own kernel")),
        format!("checked: {cases} cases, {wrong} wrong, on {run} of {kernels} kernels"),
    ];
    let mut details = json!({
        "name": gpu.name, "cases": cases, "wrong": wrong, "kernels": kernels, "unused": unused,
    });
    if with_rates {
        let bench::Measured { rates, fault } = bench::measure(device)?;
        findings.extend(fault.map(|fault| wrong_result(format!("on {name}, {fault}"))));
        overview.extend(rates.iter().map(ToString::to_string));
        let by_name = rates.iter().map(|rate| (rate.name.to_owned(), json!(rate)));
        details["rates"] = Value::Object(by_name.collect::<Map<_, _>>());
    }
    Ok(Report::new(findings).with("overview", overview).with(name, details))
}
