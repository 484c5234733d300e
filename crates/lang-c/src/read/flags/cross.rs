//! The commands that build a suite for the target.

use std::path::Path;
use std::process::Command;

use casewright_subject::{Error, Result};

use super::host::{CrossBuild, Flags};

fn words_of_option(option: &str, value: Option<&str>) -> Result<Vec<String>> {
    shlex::split(value.unwrap_or_default())
        .ok_or_else(|| Error::Input(format!("{option} has a quote that is not closed")))
}

fn is_specs(flag: &str) -> bool {
    flag.starts_with("--specs") || flag.starts_with("-specs")
}

impl Flags {
    /// Asks for suites that are built for the target too. `compiler` is a command with its flags, and takes the place
    /// of the project's compiler. Both arguments are split as a shell would split them.
    pub fn build_for_target(&mut self, compiler: Option<&str>, link: Option<&str>) -> Result<()> {
        let mut compile = words_of_option("--target-cc", compiler)?;
        if !compile.is_empty() {
            let program = compile.remove(0);
            // The host takes over the target's `char`, enums and macros, as it does from a project's compiler.
            let read = Self::for_host(Some(&program), &compile, Path::new(""));
            self.append(Self { for_target: Vec::new(), unknown: Vec::new(), link: Vec::new(), ..read });
        }
        self.cross_build = Some(CrossBuild { compile, link: words_of_option("--target-link", link)? });
        Ok(())
    }

    /// All that the cross compiler is told about a file with these flags.
    pub(crate) fn cross_flags(&self) -> Vec<String> {
        let named = self.cross_build.iter().flat_map(|build| &build.compile);
        let mut flags: Vec<String> = Vec::new();
        for flag in self.for_target.iter().chain(&self.compile).chain(named) {
            // gcc refuses to read the same specs twice.
            if !is_specs(flag) || !flags.contains(flag) {
                flags.push(flag.clone());
            }
        }
        flags
    }

    /// The command that links `objects` into a program for the target, without its output.
    pub(crate) fn cross_link(&self, compiler: &Path, objects: &[impl AsRef<Path>]) -> Command {
        let link = self.cross_build.as_ref().map_or(&[][..], |build| &build.link);
        let mut flags = self.cross_flags();
        // A project's specs often choose system calls that print nothing.
        if link.iter().any(|flag| is_specs(flag)) {
            flags.retain(|flag| !is_specs(flag));
        }
        let mut command = Command::new(compiler);
        command.args(&flags).args(objects.iter().map(AsRef::as_ref)).args(link).arg("-lm");
        // newlib-nano prints the values of a failed check on floats only if it is asked to.
        if flags.iter().chain(link).any(|flag| flag.ends_with("nano.specs")) {
            command.arg("-Wl,-u,_printf_float");
        }
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_gets_the_flags_that_the_host_leaves_out_and_the_users_specs_win() {
        let words = shlex::split("-mcpu=cortex-m4 -Os -Wall -DA --specs=nosys.specs -c a.c").unwrap();
        let mut flags = Flags::for_host(Some("arm-none-eabi-gcc"), &words, Path::new("/project"));
        flags.build_for_target(None, Some("--specs=rdimon.specs -T 'a board.ld'")).unwrap();

        assert_eq!(flags.cross_flags(), ["-mcpu=cortex-m4", "-Os", "--specs=nosys.specs", "-DA"]);
        assert_eq!(
            Vec::from_iter(flags.cross_link(Path::new("gcc"), &["a.o"]).get_args()),
            ["-mcpu=cortex-m4", "-Os", "-DA", "a.o", "--specs=rdimon.specs", "-T", "a board.ld", "-lm"]
        );
    }
}
