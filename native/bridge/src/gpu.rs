//! `GpuNatives`: opening GPUs.

use tenon_linkage::Report;
use tenon_resolve::{Settings, open_driver};

use crate::failure::{Failure, Result};

crate::natives! {
    "count" = count(settings: String) -> i32;
    "open" = open(ordinal: i32, settings: String) -> ();
}

/// The exception for what the CUDA backend puts into `Error::Backend`.
pub fn failure(error: Box<dyn std::error::Error + Send + Sync>) -> Failure {
    match error.downcast_ref::<Report>() {
        Some(report) => Failure::load(report),
        None => Failure::Internal(error.to_string()),
    }
}

fn reported<T>(result: std::result::Result<T, Report>) -> Result<T> {
    result.map_err(|report| failure(Box::new(report)))
}

fn count(settings: String) -> Result<i32> {
    Ok(reported(open_driver(&reported(Settings::from_json(&settings))?))?.gpus().len() as i32)
}

fn open(ordinal: i32, settings: String) -> Result<()> {
    let driver = reported(open_driver(&reported(Settings::from_json(&settings))?))?;
    reported(driver.gpu(ordinal as u32)).map(drop)
}
