//! Macro families: the macros that name the devices of one kind, such as `SPI1` and `SPI2`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use casewright_subject::{Result, words_of};

use super::premises::Premises;
use crate::read::syntax::Number;

/// The addresses at which a test can map memory. The kernel maps nothing lower.
pub const MAPPABLE: Range<u64> = 0x10000..u32::MAX as u64;
/// A smaller number is more likely a mask than an address, unless its name says that it is one.
const LOWEST_LIKELY_ADDRESS: u64 = 0x1000_0000;
/// The endings of names that stand for addresses.
const ADDRESS_SUFFIXES: [&str; 5] = ["_BASE", "_BASEADDR", "_BASE_ADDR", "_BASE_ADDRESS", "_ADDR"];
/// How many of the devices that the code names a test may choose from.
const MAX_NAMED_DEVICES: usize = 12;

/// One device of a family.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Device {
    /// Its macro, or its address as a number if it has none.
    pub name: String,
    pub address: u64,
}

impl Device {
    pub fn unnamed(address: u64) -> Self {
        Self { name: format!("0x{address:X}u"), address }
    }
}

/// The families that a macro may belong to by its name: `GPIOA_BASE` to `GPIOA` and `GPIO`, and `SPI1` to `SPI`.
fn stems_of(name: &str) -> Vec<&str> {
    let without_suffix = ADDRESS_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix));
    let instance = without_suffix.unwrap_or(name);
    let without_number = instance.trim_end_matches(|c: char| c.is_ascii_digit());
    let without_letter = instance.strip_suffix(|c: char| c.is_ascii_uppercase()).unwrap_or(instance);
    [instance, without_number, without_letter].map(|stem| stem.trim_end_matches('_')).into()
}

/// The type that a macro's text casts to a pointer to, as `((UART_Type *)UART0_BASE)` does.
fn cast_type(text: &str) -> Option<String> {
    let (before, after) = text.split_once('*')?;
    let words = words_of(before.as_bytes()).filter(|word| !matches!(*word, "volatile" | "const" | "__IO"));
    let is_cast = after.trim_start().starts_with(')') && !after.contains("->");
    is_cast.then(|| words.collect::<Vec<_>>().join(" "))
}

/// The macros without parameters whose text is a balanced expression. Any other would spoil the reading of the rest.
fn plain_macros<'a>(premises: &Premises<'a>) -> impl Iterator<Item = (&'a String, &'a String)> {
    premises.macros.iter().filter(|(_, text)| {
        text.starts_with(' ')
            && !text.trim().is_empty()
            && !text.contains([';', '{', '}', '"', ','])
            && text.matches('(').count() == text.matches(')').count()
    })
}

/// The macros that are pointers to a type with one of these names.
pub fn pointer_macros<'a>(premises: &Premises<'a>, type_names: &BTreeSet<&str>) -> Vec<&'a String> {
    let is_pointer = |text: &str| cast_type(text).is_some_and(|name| type_names.contains(name.as_str()));
    plain_macros(premises).filter(|(_, text)| is_pointer(text)).map(|(name, _)| name).collect()
}

/// The macros that may be integer addresses, by the family that their names suggest.
pub fn macros_by_stem<'a>(premises: &Premises<'a>) -> BTreeMap<&'a str, BTreeSet<&'a String>> {
    let mut families: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for (name, _) in plain_macros(premises).filter(|(_, text)| !text.contains('*')) {
        for stem in stems_of(name) {
            families.entry(stem).or_default().insert(name);
        }
    }
    families
}

/// The address of each of these macros that is one. It costs one reading of the unit, unless there are no macros.
pub fn addresses_of<'a>(
    premises: &Premises,
    names: BTreeSet<&'a String>,
) -> Result<BTreeMap<&'a String, u64>> {
    let expressions: Vec<String> = names.iter().map(|name| format!("(unsigned long)({name})")).collect();
    let mut addresses = BTreeMap::new();
    for (name, value) in names.into_iter().zip((premises.evaluate)(&expressions)?) {
        if let Some(Number::Int(value)) = value
            && let Some(address) = as_address(value)
        {
            addresses.insert(name, address);
        }
    }
    Ok(addresses)
}

/// A number as an address, if registers can be mapped there.
pub fn as_address(value: i128) -> Option<u64> {
    u64::try_from(value).ok().filter(|address| MAPPABLE.contains(address) && address.is_multiple_of(4))
}

/// Whether an integer macro is more likely the address of a device than some other number.
pub fn is_likely_address(device: &Device) -> bool {
    device.address >= LOWEST_LIKELY_ADDRESS || ADDRESS_SUFFIXES.iter().any(|end| device.name.ends_with(end))
}

/// The devices that tests choose from: those at the addresses that the code names, and the first other one. The code
/// cannot tell the rest from that one, so they would only repeat its registers.
pub fn chosen(mut family: Vec<Device>, is_named_in_code: impl Fn(u64) -> bool) -> Vec<Device> {
    // Of two names for one address, `SPI1` is what callers write, and not `SPI1_BASE`.
    family.sort_by_key(|device| (device.address, device.name.len()));
    family.dedup_by_key(|device| device.address);
    family.sort();
    let (mut named, others): (Vec<Device>, Vec<Device>) =
        family.into_iter().partition(|device| is_named_in_code(device.address));
    named.truncate(MAX_NAMED_DEVICES);
    named.extend(others.into_iter().next());
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_family_without_the_number_or_letter_of_the_device() {
        for (name, stem) in
            [("SPI1", "SPI"), ("GPIOA_BASE", "GPIO"), ("UART_0_BASEADDR", "UART"), ("RTC", "RTC")]
        {
            assert!(stems_of(name).contains(&stem), "{name}");
        }
        assert!(!stems_of("SPI1_CR1").contains(&"SPI"));
    }

    #[test]
    fn a_pointer_to_a_device_is_told_from_one_of_its_registers() {
        assert_eq!(cast_type(" ((volatile struct uart *) BASE)").as_deref(), Some("struct uart"));
        assert_eq!(cast_type(" (((uart_t *)BASE)->DATA)"), None);
        assert_eq!(cast_type(" (*(uart_t *)BASE)"), None);
    }
}
