//! Reads clang's assembly for any processor, as far as is needed to price the ways between places.

use std::collections::BTreeMap;

/// The place that stands for leaving a function. As in costs.c.
pub const RETURN: u32 = 0;

const JUMPS: [&str; 8] = ["b", "b.w", "b.n", "j", "jmp", "rjmp", "br", "jump"];
const CALLS: [&str; 8] = ["bl", "blx", "call", "callq", "calll", "rcall", "jal", "call8"];
const RETURNS: [&str; 6] = ["ret", "retq", "retl", "reti", "retw", "blr"];

/// The instructions on the longest way to each place that can come next.
pub type Routes = BTreeMap<u32, u32>;

#[derive(Debug, PartialEq)]
enum Line<'a> {
    Label(&'a str),
    Place(u32),
    Plain,
    Call(&'a str),
    Branch { to: &'a str, is_conditional: bool },
    Return,
}

pub struct Function<'a> {
    lines: Vec<Line<'a>>,
    /// The index of each label.
    labels: BTreeMap<&'a str, usize>,
}

/// Gives none for a comment, and for a directive that is not a place.
fn read_line(line: &str) -> Option<Line<'_>> {
    let (mnemonic, operands) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let operands = operands.trim();
    let words = || operands.split(|c: char| !c.is_alphanumeric() && !"_.$".contains(c));
    if let Some(label) = mnemonic.strip_suffix(':') {
        return Some(Line::Label(label));
    }
    if !mnemonic.starts_with(char::is_alphabetic) {
        return operands.strip_prefix("cw_place_")?.parse().ok().map(Line::Place);
    }
    let pops_counter = matches!(mnemonic, "pop" | "pop.w") && words().any(|word| word == "pc");
    let jumps_to_link =
        matches!((mnemonic, operands), ("bx", "lr") | ("jr", "ra" | "$ra") | ("mov", "pc, lr"));
    // On AArch64, `blr` with a register is a call.
    let is_return = RETURNS.contains(&mnemonic) && (mnemonic != "blr" || operands.is_empty());
    Some(if let Some(to) = words().find(|word| word.starts_with(".LBB") || word.starts_with("$BB")) {
        // Thumb reaches a far label with `bl`.
        Line::Branch { to, is_conditional: !JUMPS.contains(&mnemonic) && mnemonic != "bl" }
    } else if is_return || pops_counter || jumps_to_link {
        Line::Return
    } else if CALLS.contains(&mnemonic) {
        Line::Call(words().find(|word| !word.is_empty()).unwrap_or_default())
    } else {
        Line::Plain
    })
}

/// The functions of a listing, by name.
pub fn read(listing: &str) -> BTreeMap<&str, Function<'_>> {
    let mut functions = BTreeMap::new();
    let mut name = None;
    let mut lines = Vec::new();
    for line in listing.lines().filter_map(|line| read_line(line.trim())) {
        match line {
            Line::Label(label) if label.contains("func_end") => {
                functions.extend(name.take().map(|name| (name, Function::new(std::mem::take(&mut lines)))));
            }
            Line::Label(label) if !label.starts_with(['.', '$']) && lines.iter().all(is_label) => {
                name = Some(label);
                lines.clear();
            }
            _ if name.is_some() => lines.push(line),
            _ => {}
        }
    }
    functions
}

fn is_label(line: &Line) -> bool {
    matches!(line, Line::Label(_))
}

impl<'a> Function<'a> {
    fn new(mut lines: Vec<Line<'a>>) -> Self {
        // The compiler often computes a statement's value before its marker. Moving a block's first marker to its
        // start changes no sum, and gives those instructions to the right line.
        let mut block_start = None;
        for index in 0..lines.len() {
            match lines[index] {
                Line::Label(label) if label.contains("BB") => block_start = Some(index + 1),
                Line::Branch { .. } | Line::Return => block_start = Some(index + 1),
                Line::Place(_) => lines[block_start.take().unwrap_or(index)..=index].rotate_right(1),
                _ => {}
            }
        }
        let mut labels = BTreeMap::new();
        for (index, line) in lines.iter().enumerate() {
            if let Line::Label(label) = line {
                labels.insert(*label, index);
            }
        }
        Self { lines, labels }
    }

    pub fn has_calls(&self) -> bool {
        self.lines.iter().any(|line| matches!(line, Line::Call(_)))
    }

    /// The ways from the function's start. `price` gives what runs within a function that is called.
    pub fn routes_from_start(&self, price: &dyn Fn(&str) -> u32) -> Routes {
        self.routes_from(0, price, &mut BTreeMap::new())
    }

    /// The ways on from each place. Of the copies that the compiler made of a place, the dearest counts.
    pub fn routes_from_places(&self, price: &dyn Fn(&str) -> u32) -> BTreeMap<u32, Routes> {
        let mut all: BTreeMap<u32, Routes> = BTreeMap::new();
        let mut known = BTreeMap::new();
        for (index, line) in self.lines.iter().enumerate() {
            if let Line::Place(place) = line {
                merge(all.entry(*place).or_default(), self.routes_from(index + 1, price, &mut known), 0);
            }
        }
        all
    }

    /// `known` holds the ways from the lines that were followed before.
    fn routes_from(
        &self,
        start: usize,
        price: &dyn Fn(&str) -> u32,
        known: &mut BTreeMap<usize, Routes>,
    ) -> Routes {
        if let Some(routes) = known.get(&start) {
            return routes.clone();
        }
        // A loop without a place in it, such as a shift on AVR, finds this and so counts once.
        known.insert(start, Routes::new());
        let mut routes = Routes::new();
        let mut spent: u32 = 0;
        for line in &self.lines[start..] {
            match line {
                Line::Label(_) => {}
                Line::Plain => spent += 1,
                Line::Call(callee) => spent = spent.saturating_add(1 + price(callee)),
                Line::Place(place) => {
                    merge(&mut routes, Routes::from([(*place, 0)]), spent);
                    break;
                }
                Line::Return => {
                    merge(&mut routes, Routes::from([(RETURN, 1)]), spent);
                    break;
                }
                Line::Branch { to, is_conditional } => {
                    spent += 1;
                    if let Some(&target) = self.labels.get(to) {
                        merge(&mut routes, self.routes_from(target, price, known), spent);
                    }
                    if !is_conditional {
                        break;
                    }
                }
            }
        }
        known.insert(start, routes.clone());
        routes
    }
}

/// Adds ways that start after so many instructions.
fn merge(routes: &mut Routes, others: Routes, before: u32) {
    for (place, price) in others {
        let known = routes.entry(place).or_default();
        *known = price.saturating_add(before).max(*known);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LISTING: &str = "
table:
\t.long\t7
halve:
\t.fnstart
\tpush\t{r7, lr}
\t@APP
\t.globl\tcw_place_5
\t@NO_APP
\tcmp\tr0, #0
\tbeq\t.LBB0_2
\t.globl\tcw_place_6
\tbl\t__aeabi_fdiv
\tb\t.LBB0_3
.LBB0_2:
\tlsrs\tr0, r0, #1
\tbne\t.LBB0_2
.LBB0_3:
\tpop\t{r7, pc}
.Lfunc_end0:
";

    #[test]
    fn each_way_between_places_has_its_own_price() {
        let functions = read(LISTING);
        let price = |callee: &str| if callee == "__aeabi_fdiv" { 400 } else { 0 };

        let routes = functions["halve"].routes_from_places(&price);

        assert_eq!(functions["halve"].routes_from_start(&price), Routes::from([(5, 1)]));
        assert_eq!(routes[&5], Routes::from([(6, 2), (RETURN, 5)]));
        assert_eq!(routes[&6], Routes::from([(RETURN, 403)]));
    }

    #[test]
    fn calls_and_returns_are_known_on_other_processors() {
        assert_eq!(read_line("call\t__divdf3@plt"), Some(Line::Call("__divdf3")));
        assert_eq!(read_line("call\t#__mspabi_divi"), Some(Line::Call("__mspabi_divi")));
        assert_eq!(read_line("bx\tlr"), Some(Line::Return));
        assert_eq!(read_line("bxeq\tlr"), Some(Line::Plain));
        assert_eq!(
            read_line("blt\ta0, s3, .LBB0_6"),
            Some(Line::Branch { to: ".LBB0_6", is_conditional: true })
        );
    }
}
