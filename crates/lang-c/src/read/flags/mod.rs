//! A project's compiler flags. Each is kept, is known to be harmless, or is named in a warning.

mod cross;
mod headers;
mod host;
mod known;
mod reader;
mod spelling;
mod target;

pub(crate) use headers::is_precompiled;
pub use host::{Flags, Word, words_of_flags};
pub(crate) use known::OLD_HABITS;
pub(crate) use reader::PrecompiledHeaders;
pub(crate) use spelling::{Argument, arguments_of, split};
pub use target::{TargetProcessor, file_name};

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn read(compiler: Option<&str>, line: &str) -> Flags {
        Flags::for_host(compiler, &shlex::split(line).unwrap(), Path::new("/project"))
    }

    #[test]
    fn a_cross_command_keeps_its_meaning_and_loses_its_target() {
        let flags = read(
            Some("/opt/bin/arm-none-eabi-gcc"),
            "-mcpu=cortex-m4 -mthumb -Os -Wall -I inc -DBOARD=2 --specs=nano.specs -MF a.d -std=c99 -c a.c",
        );

        assert_eq!(flags.compile, ["-I/project/inc", "-DBOARD=2", "-std=c99"]);
        assert_eq!(flags.dropped, ["-mcpu=cortex-m4", "-mthumb", "--specs=nano.specs"]);
        assert_eq!(flags.unknown, [""; 0]);
    }

    #[test]
    fn a_wrapper_for_the_host_has_no_target_and_libraries_are_found_from_anywhere() {
        let flags = read(Some("musl-gcc"), "-Llib -lz -march=haswell");
        assert!(flags.target.is_none());
        assert_eq!(flags.link, ["-L/project/lib", "-lz"]);
        assert_eq!(flags.compile, ["-march=haswell"]);
    }

    #[test]
    fn every_spelling_of_a_flag_is_understood() {
        for (line, kept) in [
            ("-Wp,-DLIMIT=77,-UOLD -DFIRST", "-DFIRST -DLIMIT=77 -UOLD"),
            ("-Wp,-MD,a.d -Wp,-D_FORTIFY_SOURCE=2", ""),
            ("-Xpreprocessor -D -Xpreprocessor A", "-DA"),
            ("--imacros=cfg.h --include cfg.h", "-imacros cfg.h -include cfg.h"),
            ("-Xclang -include -Xclang cfg.h", "-include cfg.h"),
            ("-include-pch all.h.pch -include all.h", "-include all.h"),
            (
                "-iprefix inc/ -iwithprefixbefore deep -iwithprefix low",
                "-I/project/inc/deep -idirafter /project/inc/low",
            ),
            ("--define-macro=A=1 --std gnu23", "-DA=1 -std=gnu2x"),
            ("-Wno-error=return-mismatch -Wno-unused", "-Wno-return-mismatch"),
            (
                "-funsigned-bitfields -fsingle-precision-constant",
                "-funsigned-bitfields -fsingle-precision-constant",
            ),
            ("-O2 -g3 -fPIC -fno-omit-frame-pointer -fstack-protector-strong -pipe", ""),
        ] {
            let flags = read(None, line);
            assert_eq!(flags.compile.join(" "), kept, "{line}");
            assert_eq!(flags.unknown, [""; 0], "{line}");
        }
    }

    #[test]
    fn a_flag_that_is_neither_kept_nor_harmless_is_named() {
        let flags =
            "-ffast-math -Ofast -fnew-in-next-release -Wl,--wrap=malloc -fexec-charset=latin1 other.c";
        assert!(read(None, flags).warnings()[0].ends_with(flags));
    }

    #[test]
    fn flags_that_cannot_be_read_say_why() {
        assert!(read(None, "@missing.rsp").problem.unwrap().contains("/project/missing.rsp"));
        assert!(read(None, "-I").problem.unwrap().contains("lacks its value"));
    }
}
