//! Runs the program in a scratch folder.

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// A scratch folder in which the program runs.
pub struct Desk(TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub messages: String,
}

impl Desk {
    /// With the fixture `name` as `level.map`.
    pub fn with(name: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.save(name);
        desk
    }

    pub fn save(&self, name: &str) {
        self.write(
            "level.map",
            fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)).unwrap(),
        );
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Every file but the source, with its bytes.
    pub fn outputs(&self) -> Vec<(String, Vec<u8>)> {
        let names = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut files: Vec<_> =
            names.filter(|name| name != "level.map").map(|name| (name.clone(), self.read(&name))).collect();
        files.sort();
        files
    }

    pub fn names(&self) -> Vec<String> {
        self.outputs().into_iter().map(|(name, _)| name).collect()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_portcullis"));
        command.args(arguments.split(' ')).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let [out, messages] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, messages }
    }

    /// Runs a command that must succeed, and gives its report.
    pub fn json(&self, arguments: &str) -> Value {
        let ran = self.run(&format!("{arguments} --json"));
        assert_eq!(ran.status, 0, "{arguments}: {}", ran.messages);
        serde_json::from_str(&ran.out).unwrap()
    }
}
