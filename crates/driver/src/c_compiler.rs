//! Calls the system's C compiler, as `CC` and `CFLAGS` describe it.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Error;

const DEFAULT_FLAGS: &str = "-O2 -march=native -ffp-contract=fast -fno-math-errno";
const LIBRARIES: [&str; 3] = ["-lm", "-lpthread", "-ldl"];

pub(crate) struct CCompiler {
    /// The program and all its flags.
    words: Vec<String>,
    /// All that its output depends on, besides the source.
    pub identity: Vec<u8>,
}

impl CCompiler {
    pub fn find() -> Result<CCompiler, Error> {
        let program = std::env::var("CC").ok().filter(|name| !name.trim().is_empty());
        let flags = std::env::var("CFLAGS").unwrap_or(DEFAULT_FLAGS.into());
        let line = format!("{} {flags}", program.as_deref().unwrap_or("cc"));
        let words = line.split_whitespace().map(String::from).collect();
        let mut compiler = CCompiler { words, identity: line.into_bytes() };
        // The predefined macros give its version, and what `native` means on this processor.
        let macros =
            compiler.run(compiler.command().args(["-E", "-dM", "-x", "c", "/dev/null"]))?;
        compiler.identity.extend(macros);
        Ok(compiler)
    }

    pub fn make_object(&self, source: &str, output: &Path) -> Result<(), Error> {
        self.compile(source, output, |command| command.arg("-c"))
    }

    pub fn make_executable(&self, source: &str, object: &Path, output: &Path) -> Result<(), Error> {
        self.compile(source, output, |command| command.arg(object).args(LIBRARIES))
    }

    fn compile(
        &self,
        source: &str,
        output: &Path,
        add_arguments: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<(), Error> {
        let file = tempfile::Builder::new().prefix("kenaz").suffix(".c").tempfile();
        let file = file.map_err(Error::file("write in", &std::env::temp_dir()))?;
        std::fs::write(&file, source).map_err(Error::file("write", file.path()))?;
        let mut command = self.command();
        self.run(add_arguments(command.arg("-pipe").arg(file.path()).arg("-o").arg(output)))?;
        Ok(())
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(Stdio::null());
        command
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, Error> {
        let name = &self.words[0];
        let output = command.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::System(format!(
                "Cannot find the C compiler `{name}`. Install GCC or Clang (on Debian and Ubuntu, \
                 the package `build-essential`), or set CC to one. `kenaz run --interpret` needs \
                 none."
            )),
            _ => Error::System(format!("Cannot start the C compiler `{name}`: {error}.")),
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let excerpt = said.lines().take(40).collect::<Vec<_>>().join("\n");
        Err(Error::System(format!("The C compiler `{name}` failed:\n{excerpt}")))
    }
}
