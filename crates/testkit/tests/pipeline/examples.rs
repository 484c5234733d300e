//! The code that several groups of tests share.

use casewright_model::FaultKind;
use casewright_testkit::{Code, Function};

/// Gives `limit` for anything above 100, and zero for anything below zero.
pub fn clamp(limit: i64) -> Function {
    Function::new("clamp", move |call| {
        let level = call.int(0);
        if call.holds("level > 100", level, 100)? {
            return Ok(limit);
        }
        Ok(if call.holds("level < 0", level, 0)? { -1 } else { level })
    })
    .int("level")
    .condition("level > 100")
    .nested(false, "level < 0")
}

pub fn sign() -> Function {
    Function::new("sign", |call| Ok(if call.holds("n < 0", call.int(0), 0)? { -1 } else { 1 }))
        .int("n")
        .condition("n < 0")
}

/// Its true branch cannot be reached, so a search of it never ends by itself.
pub fn never() -> Function {
    Function::new("never", |call| Ok(call.holds("n > 300", call.int(0), 300)?.into()))
        .int_within("n", 0..=255)
        .condition("n > 300")
}

/// Three nested conditions, each of which few inputs meet.
pub fn hard() -> Function {
    Function::new("hard", |call| {
        let [a, b, c] = [0, 1, 2].map(|index| call.int(index));
        let is_met = call.holds("a - b == 100003", a - b, 100_003)?
            && call.holds("c / 16 == 3054", c / 16, 3054)?
            && call.holds("b / 7 == 31337", b / 7, 31_337)?;
        Ok(is_met.into())
    })
    .int("a")
    .int("b")
    .int("c")
    .condition("a - b == 100003")
    .nested(true, "c / 16 == 3054")
    .nested(true, "b / 7 == 31337")
}

/// Faults where `count` is 7.
pub fn share() -> Function {
    Function::new("share", |call| {
        let [total, count] = [0, 1].map(|index| call.int(index));
        if !call.holds("total > 10", total, 10)? {
            return Ok(0);
        }
        total.checked_div(count - 7).ok_or(call.fault(FaultKind::DivisionByZero))
    })
    .int("total")
    .int_within("count", 0..=20)
    .condition("total > 10")
}

/// An alarm that goes off at the tick after the fifth, unless it is reset.
pub fn watchdog() -> Code {
    let tick = Function::new("tick", |call| {
        *call.variable("ticks") += 1;
        let ticks = *call.variable("ticks");
        Ok(call.holds("ticks > 5", ticks, 5)?.into())
    });
    let reset = Function::new("reset", |call| {
        *call.variable("ticks") = 0;
        Ok(0)
    });
    Code::new([tick.condition("ticks > 5"), reset]).with_variables(&["ticks"])
}

pub fn insertion_sort() -> Function {
    Function::new("sort", |call| {
        let mut items = call.bytes(0);
        for next in 1..items.len() {
            let mut at = next;
            while at > 0 && call.holds("before > item", items[at - 1].into(), items[at].into())? {
                items.swap(at - 1, at);
                at -= 1;
            }
        }
        Ok(items.first().map_or(0, |&least| least.into()))
    })
    .bytes("items", 16)
    .condition("before > item")
}
