//! Makes a worker count the instructions of the processor that the code is for.
//!
//! The code is compiled for that processor with a marker at each place that the worker passes. The assembly gives the
//! price of each *route*, the way from one place to the next, and the worker adds up the routes that a call takes.

mod assembly;
mod prices;

use std::collections::BTreeMap;
use std::process::Command;

use casewright_model::FIRST_PLACE;
use casewright_subject::{Error, Result};

use crate::read::source::SourceFile;
use crate::read::syntax::Tree;
use crate::read::toolchain::run;
use crate::worker::instrument::Tally;
use crate::worker::question::UnitBuilder;
use assembly::Routes;
use prices::Prices;

const MARKERS: &str = include_str!("../../../../support/markers.h");
const ROUTES: &str = include_str!("../../../../support/routes.h");

/// The price of a route from a place that the compiler took to be unreachable.
const USUAL_PRICE: u32 = 3;

/// Each function stays whole, and each of its branches names its label.
const FLAGS: [&str; 11] = [
    "-S",
    "-O2",
    "-fno-inline",
    "-fno-unroll-loops",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-jump-tables",
    "-fno-optimize-sibling-calls",
    "-fno-stack-protector",
    "-fomit-frame-pointer",
    "-fno-verbose-asm",
];

/// Types that the host's headers define in a way that gives them another width on a target.
const EXACT_TYPES: [(&str, &str); 9] = [
    ("__INT32_TYPE__", "__int32_t int32_t"),
    ("__UINT32_TYPE__", "__uint32_t uint32_t"),
    ("__INT64_TYPE__", "__int64_t int64_t int_least64_t int_fast64_t __intmax_t intmax_t"),
    ("__UINT64_TYPE__", "__uint64_t uint64_t uint_least64_t uint_fast64_t __uintmax_t uintmax_t"),
    ("__SIZE_TYPE__", "size_t"),
    ("__PTRDIFF_TYPE__", "ptrdiff_t"),
    ("__INTPTR_TYPE__", "intptr_t"),
    ("__UINTPTR_TYPE__", "uintptr_t"),
    ("__WCHAR_TYPE__", "wchar_t"),
];

/// The target's own typedef, if a line is the host's typedef of one of [`EXACT_TYPES`].
fn exact_typedef(line: &[u8]) -> Option<String> {
    let words = std::str::from_utf8(line).ok()?.trim().strip_prefix("typedef ")?.strip_suffix(';')?;
    let name = words.rsplit(' ').next()?;
    let (ty, _) = EXACT_TYPES.iter().find(|(_, names)| names.split(' ').any(|known| known == name))?;
    (!words.contains([';', ',', '}'])).then(|| format!("typedef {ty} {name};"))
}

fn text_for_target(tree: &Tree, tally: &Tally) -> Vec<u8> {
    let mut text = MARKERS.as_bytes().to_vec();
    for line in tally.text.split(|&byte| byte == b'\n') {
        text.extend(exact_typedef(line).map_or(line.to_vec(), String::into_bytes));
        text.push(b'\n');
    }
    // A function whose address is taken is compiled, and is not fitted to its callers.
    let mut kept = String::new();
    for function in tree.functions.values().filter(|function| function.body.is_some()) {
        if function.is_inline_only {
            text.extend(format!("extern __typeof__({0}) {0};\n", function.name).bytes());
        }
        if !function.in_system_header {
            kept += &format!("(void (*)(void)){},", function.name);
        }
    }
    text.extend(format!("void (*cw_kept[])(void) = {{{kept}0}};\n").bytes());
    text
}

/// The array that costs.c reads for one place.
fn route_table(place: u32, is_site: bool, routes: &Routes) -> String {
    let fallback = routes.values().max().unwrap_or(&USUAL_PRICE);
    let pairs: String = routes.iter().map(|(next, price)| format!(",{next},{price}")).collect();
    format!(
        "static const unsigned cw_routes_{place}[] = {{{place},{},{fallback},{}{pairs}}};\n",
        u8::from(is_site),
        routes.len()
    )
}

impl UnitBuilder<'_> {
    /// The processor that the code is for, if that is not the host.
    pub fn target_name(&self) -> Option<String> {
        let target = self.code.file.flags.target.as_ref()?;
        Some([std::slice::from_ref(&target.triple), &target.cpu_flags].concat().join(" "))
    }

    fn compile_for_target(&self, file: &SourceFile, text: &[u8]) -> Result<String> {
        let source = self.code.work.join("target.c");
        let listing = source.with_extension("s");
        std::fs::write(&source, text)?;
        let mut command = Command::new(&self.code.toolchain.clang);
        command.args(FLAGS).args(file.preprocessed_flags());
        if let Some(target) = &self.code.file.flags.target {
            command.arg(format!("--target={}", target.triple)).args(&target.cpu_flags);
        }
        let output = run(command.arg(&source).arg("-o").arg(&listing))?;
        if !output.success() {
            let cause = output.stderr.lines().find(|line| line.contains("error")).unwrap_or_default();
            return Err(Error::Input(format!(
                "instructions cannot be counted, because clang does not compile {} for {}: {cause}",
                file.path.display(),
                self.target_name().unwrap_or("the host".into())
            )));
        }
        Ok(String::from_utf8_lossy(&std::fs::read(listing)?).into_owned())
    }

    /// The C text that has to precede a file's [`Tally::with_routes`].
    fn route_tables(&self, file: &SourceFile, tree: &Tree) -> Result<String> {
        let tally = Tally::with_routes(tree, &BTreeMap::new());
        let listing = self.compile_for_target(file, &text_for_target(tree, &tally))?;
        let functions = assembly::read(&listing);
        let prices = Prices::new(&functions);
        let price = |callee: &str| {
            if self.code.facts.effects.contains_key(callee) {
                // It counts its own instructions.
                0
            } else if tree.functions.contains_key(callee) {
                prices.of_library(callee).unwrap_or(0)
            } else {
                prices.of_helper(callee)
            }
        };
        let mut routes: BTreeMap<u32, Routes> = BTreeMap::new();
        for function in functions.values() {
            routes.extend(function.routes_from_places(&price));
        }
        let is_unit = std::ptr::eq(tree, &self.code.tree);
        let mut text = format!("{}{ROUTES}", if is_unit { "" } else { "#define CW_IS_LINKED\n" });
        let mut last_function = "";
        for (number, place) in (FIRST_PLACE..).zip(&tally.places) {
            let own = if place.function == last_function {
                routes.remove(&number)
            } else {
                functions.get(place.function.as_str()).map(|function| function.routes_from_start(&price))
            };
            text += &route_table(number, is_unit, &own.unwrap_or_default());
            last_function = &place.function;
        }
        Ok(text)
    }

    /// The unit with counters of instructions. Linked files get theirs too. A failure changes nothing.
    pub fn count_instructions(&self) -> Result<Tally> {
        let mut tally = Tally::with_routes(&self.code.tree, &self.interface.redirects());
        tally.text.splice(0..0, self.route_tables(&self.code.file, &self.code.tree)?.bytes());
        let mut linked_texts = Vec::new();
        for linked in &self.code.links {
            let tree = linked.file.prepare(&self.code.toolchain, &self.code.work.join("priced"), false)?.tree;
            let mut text = self.route_tables(&linked.file, &tree)?.into_bytes();
            text.extend(Tally::with_routes(&tree, &BTreeMap::new()).text);
            linked_texts.push((linked.stem.with_extension("i"), text));
        }
        for (path, text) in linked_texts {
            std::fs::write(path, text)?;
        }
        Ok(tally)
    }

    /// The functions that one can call and whose instructions are not known, such as stubs.
    pub fn unpriced_functions<'a>(&'a self, function: &'a str) -> Vec<&'a str> {
        let is_unpriced = |name: &&str| {
            !self.code.facts.effects.contains_key(*name)
                && !self.code.facts.assertion_handlers.contains(*name)
                && !name.starts_with("__")
                && !["abs", "labs", "fabs", "fabsf", "abort"].contains(name)
                && Prices::default().of_library(name).is_none()
        };
        self.code.facts.closure(function).into_iter().filter(is_unpriced).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::exact_typedef;

    #[test]
    fn a_type_of_exact_width_keeps_it_on_the_target() {
        assert_eq!(
            exact_typedef(b"typedef signed long int __int64_t;").unwrap(),
            "typedef __INT64_TYPE__ __int64_t;"
        );
        assert_eq!(exact_typedef(b"typedef long count_t;"), None);
    }
}
