//! The `tenon.cuda.*` settings.

use std::path::PathBuf;

use serde::Deserialize;
use tenon_linkage::{Finding, Report, code};

/// The settings of one attempt. The JVM passes them down as JSON, since it has system properties
/// as well as the environment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// `tenon.cuda.path`: the only places to search for toolkit libraries, as a path list.
    pub path: Option<String>,
    /// `tenon.cuda.driver`: the driver library, or its folder.
    pub driver: Option<String>,
    /// `tenon.cuda.version`: which toolkits may be used.
    pub version: Option<String>,
    /// The folders into which the class path's redistributable jars were extracted.
    pub jars: Vec<PathBuf>,
}

impl Settings {
    pub fn from_json(json: &str) -> Result<Self, Report> {
        serde_json::from_str(json).map_err(|error| {
            Finding::error(code::UNKNOWN, format!("The CUDA settings are malformed: {error}"))
                .into()
        })
    }

    /// The settings of a program that has no JVM.
    pub fn from_env() -> Self {
        let variable = |name| {
            let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
            Some(value.to_string_lossy().into_owned())
        };
        Self {
            path: variable("TENON_CUDA_PATH"),
            driver: variable("TENON_CUDA_DRIVER"),
            version: variable("TENON_CUDA_VERSION"),
            jars: Vec::new(),
        }
    }
}
