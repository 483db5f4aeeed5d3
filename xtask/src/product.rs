//! The workspace and the program built from it.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Builds `portcullis` for release, without the window, and says where it is.
pub fn build() -> Result<PathBuf> {
    build_target("--bin=portcullis")
}

/// As [`build`], for the program of that package that cargo's flag `target` picks.
pub fn build_target(target: &str) -> Result<PathBuf> {
    let output = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--release", "--package=portcullis", target, "--no-default-features", "--features=cli"])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(root())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    ensure!(output.status.success(), "portcullis does not compile");
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no program")
}

/// Builds and runs one of the benchmark packages that lie outside the workspace. Add its arguments.
pub fn bench_package(name: &str) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["run", "--release", "--manifest-path"]).arg(root().join("xtask").join(name).join("Cargo.toml"));
    cargo.arg("--target-dir").arg(root().join("target").join(name)).arg("--");
    cargo
}
