//! From stored steps to a test case of today's program, which does what the stored text would do.

use std::collections::BTreeMap;
use std::sync::Arc;

use casewright_model::{
    DomainId, Field, Fresh, IntDomain, MAX_STEPS, OperationId, PointerDomain, Program, Reference, Shape,
    Step, TestCase, Value,
};

use crate::format::Datum;
use crate::names::field_names;
use crate::renames::Renames;
use crate::spell::{Siblings, true_length};
use crate::{CheckSlot, Names, Store, StoredStep};

/// No search makes a longer buffer, unless a contract asks for it.
const MAX_ITEMS: u32 = 1 << 16;

/// Why stored steps are no test case of this program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Misfit {
    /// A step is gone or takes something else, so the test's text has lost its meaning too.
    Call(String),
    /// The text may still run.
    Input(String),
}

#[derive(Debug, Clone)]
pub struct Fitted {
    pub test: TestCase,
    /// Without those that no call can change any more.
    pub slots: Vec<CheckSlot>,
    /// What the store expects of those.
    pub results: BTreeMap<CheckSlot, String>,
    pub cleanup: usize,
    /// A search could have made it, so it can be varied and written again.
    pub is_typical: bool,
}

pub struct Fitter<'a> {
    names: &'a dyn Names,
    store: &'a Store,
    /// Today's values, as the bits of a 64-bit integer.
    constants: BTreeMap<String, i64>,
    operations: BTreeMap<String, OperationId>,
    renames: Renames,
}

/// One test on its way. A step's id is its position in the store.
struct Fitting<'a> {
    fitter: &'a Fitter<'a>,
    program: &'a Program,
    test: TestCase,
    is_typical: bool,
}

type Fit<T> = Result<T, String>;

const OTHER_TYPE: &str = "has another type now";

impl<'a> Fitter<'a> {
    /// A constant that is gone keeps the value that it had.
    pub fn new(names: &'a dyn Names, store: &'a Store, mut constants: BTreeMap<String, i64>) -> Self {
        for (name, value) in &store.constants {
            if let Ok(value) = value.parse() {
                constants.entry(name.clone()).or_insert(value);
            }
        }
        let renames = Renames::between(&store.members, &names.members());
        let mut operations = BTreeMap::new();
        for id in (0..names.program().operations.len()).rev() {
            operations.insert(names.operation(id), id);
        }
        for (name, id) in operations.clone() {
            if names.signature(id).is_none() {
                operations.entry(renames.undo(&name)).or_insert(id);
            }
        }
        Self { names, store, constants, operations, renames }
    }

    fn check_call(&self, step: &StoredStep) -> Result<(), Misfit> {
        let name = &step.operation;
        let Some(before) = self.store.signatures.get(name) else { return Ok(()) };
        let now = self.operations.get(name).and_then(|&operation| self.names.signature(operation));
        let now = now.ok_or_else(|| Misfit::Call(format!("`{name}` is gone, or cannot be called")))?;
        // A parameter may get a new name, but one that moved would be given its neighbour's argument.
        let is_same = before.len() == now.len()
            && before.iter().zip(&now).all(|(old, new)| {
                self.names.is_same_type(&old.1, &new.1)
                    && (old.0 == new.0 || old.0.is_empty() || now.iter().all(|any| any.0 != old.0))
            });
        if is_same { Ok(()) } else { Err(Misfit::Call(format!("`{name}` has other parameters now"))) }
    }

    pub fn fit(&self, steps: &[StoredStep]) -> Result<Fitted, Misfit> {
        steps.iter().try_for_each(|step| self.check_call(step))?;
        let program = self.names.program();
        let mut fitting = Fitting { fitter: self, program, test: TestCase::default(), is_typical: true };
        let mut slots = Vec::new();
        let mut results = BTreeMap::new();
        let mut cleanup = 0;
        if steps.len() > MAX_STEPS {
            return Err(Misfit::Input("it has too many steps".into()));
        }
        for (stored, id) in steps.iter().zip(0..) {
            let (name, position) = (&stored.operation, fitting.test.steps.len());
            let operation = match self.operations.get(name) {
                Some(&operation) => operation,
                None if self.names.is_optional(name) => continue,
                None => return Err(Misfit::Call(format!("`{name}` is no longer a step of tests"))),
            };
            let parameters = &program.operations[operation].parameters;
            let arguments = match parameters.len() == stored.with.len() {
                true => fitting.siblings(parameters, stored.with.iter().map(Some)),
                false => Err(OTHER_TYPE.into()),
            };
            let arguments = arguments.map_err(|why| Misfit::Input(format!("an input of `{name}` {why}")))?;
            let repeat = stored.times.unwrap_or(1).max(1);
            fitting.test.steps.push(Arc::new(Step { id, operation, arguments, repeat }));
            for observable in 0..program.operations[operation].observables.len() {
                let name = self.names.observable(operation, observable);
                if let Some(&min_bytes) = self.renames.find(&stored.checks, &name) {
                    let slot = CheckSlot { position, observable, min_bytes };
                    slots.push(slot);
                    results.extend(
                        self.renames.find(&stored.results, &name).map(|result| (slot, result.clone())),
                    );
                }
            }
            cleanup = if stored.cleanup { cleanup } else { position + 1 };
        }
        if cleanup == 0 {
            return Err(Misfit::Input("its steps are not in the store".into()));
        }
        Ok(Fitted { test: fitting.test, slots, results, cleanup, is_typical: fitting.is_typical })
    }
}

/// Makes a length that tells the truth follow its buffer again.
fn tie_length(program: &Program, domain: DomainId, value: &mut Value, siblings: Siblings) {
    match (program.shape(domain), &mut *value) {
        (Shape::Pointer(PointerDomain { fresh: Some(fresh), .. }), Value::Items { head, .. }) => {
            head.iter_mut().take(1).for_each(|item| tie_length(program, fresh.item, item, siblings))
        }
        (_, Value::Int(given)) if true_length(program, domain, siblings) == Some(*given) => {
            *value = Value::Zero
        }
        _ => {}
    }
}

impl Fitting<'_> {
    /// A field without a datum is one that the text leaves zero.
    fn siblings<'d>(
        &mut self,
        fields: &[Field],
        data: impl Iterator<Item = Option<&'d Datum>>,
    ) -> Fit<Vec<Value>> {
        let data: Vec<&Datum> = data.map(|datum| datum.unwrap_or(&Datum::Zero)).collect();
        let values = fields.iter().zip(&data).map(|(field, datum)| match self.program.shape(field.domain) {
            Shape::End { of } if **datum == Datum::End || *data[*of] == Datum::Zero => Ok(Value::Zero),
            _ => self.value(field.domain, datum),
        });
        let given = values.collect::<Fit<Vec<Value>>>()?;
        let mut values = given.clone();
        for (field, value) in fields.iter().zip(&mut values) {
            tie_length(self.program, field.domain, value, (fields, &given));
        }
        Ok(values)
    }

    fn integer(&self, datum: &Datum, is_unsigned: bool) -> Fit<i128> {
        match datum {
            Datum::Int(value) => Ok((*value).into()),
            Datum::Integer(digits) => digits.parse().map_err(|_| OTHER_TYPE.into()),
            Datum::Constant(name, plus) => {
                let bits = self.fitter.constants.get(name);
                let bits = *bits.ok_or_else(|| format!("is `{name}`, which is no longer a constant"))?;
                Ok(if is_unsigned { i128::from(bits as u64) } else { bits.into() } + i128::from(*plus))
            }
            _ => Err(OTHER_TYPE.into()),
        }
    }

    fn integer_within(&self, datum: &Datum, range: &IntDomain) -> Fit<i128> {
        let value = self.integer(datum, range.max > i64::MAX.into())?;
        if range.clamp(value) == value {
            Ok(value)
        } else {
            Err(format!("is {value}, which is out of range"))
        }
    }

    fn value(&mut self, domain: DomainId, datum: &Datum) -> Fit<Value> {
        let program = self.program;
        Ok(match (program.shape(domain), datum) {
            (Shape::Blank, _) => Value::Zero,
            (Shape::End { .. }, _) => return Err(OTHER_TYPE.into()),
            (Shape::Length { .. }, Datum::Zero) => Value::Int(0),
            (_, Datum::Zero) => Value::Zero,
            (Shape::Length { range, .. }, _) => Value::Int(self.integer_within(datum, range)?),
            (Shape::Int(int), _) => match self.integer_within(datum, int)? {
                0 if int.simplest() == 0 => Value::Zero,
                value => Value::Int(value),
            },
            (Shape::Float(float), _) => {
                let value = match datum {
                    Datum::Float(text) => text.parse().map_err(|_| OTHER_TYPE)?,
                    _ => self.integer(datum, false)? as f64,
                };
                let admitted = float.admit(value);
                if float.range.is_some() && admitted != value {
                    return Err(format!("is {value:?}, which is out of range"));
                }
                if admitted.to_bits() == 0 { Value::Zero } else { Value::Float(admitted) }
            }
            // A member that is not among the fields is one that no code reads.
            (Shape::Record(fields), Datum::Members(members)) => {
                let renames = &self.fitter.renames;
                Value::List(
                    self.siblings(
                        fields,
                        field_names(fields).iter().map(|name| renames.find(members, name)),
                    )?,
                )
            }
            (Shape::Union { members, .. }, Datum::Members(given)) if given.len() == 1 => {
                let mut live = field_names(members).into_iter().enumerate();
                let (index, datum) = live
                    .find_map(|(index, name)| Some((index, self.fitter.renames.find(given, &name)?)))
                    .ok_or(OTHER_TYPE)?;
                Value::Member(index, Box::new(self.value(members[index].domain, datum)?))
            }
            (Shape::Array { item, len }, Datum::Array(items)) if items.len() <= *len as usize => {
                Value::List(self.items(*item, items)?)
            }
            (Shape::Pointer(pointer), _) => self.pointer(pointer, datum)?,
            _ => return Err(OTHER_TYPE.into()),
        })
    }

    fn items(&mut self, item: DomainId, items: &[Datum]) -> Fit<Vec<Value>> {
        items.iter().map(|datum| self.value(item, datum)).collect()
    }

    fn pointer(&mut self, pointer: &PointerDomain, datum: &Datum) -> Fit<Value> {
        match (datum, &pointer.fresh) {
            (Datum::Result(position), _) => self.object(*position, None),
            (Datum::Made(position, parameter), _) => self.object(*position, Some(*parameter)),
            (Datum::Address(name), _) => {
                let index = self.fitter.names.addresses().iter().position(|known| known == name);
                let index = index.map(|index| index as u32).filter(|index| pointer.addresses.contains(index));
                index.map(Value::Address).ok_or_else(|| format!("is `{name}`, which no longer fits there"))
            }
            (Datum::Text(len, text), Some(fresh)) => self.bytes(fresh, *len, text.clone().into_bytes()),
            (Datum::Hex(len, hex), Some(fresh)) => {
                self.bytes(fresh, *len, hex::decode(hex).map_err(|_| OTHER_TYPE)?)
            }
            (Datum::Items(len, items), Some(fresh)) if !fresh.is_bytes() => {
                let mut head = self.items(fresh.item, items)?;
                self.check_length(fresh, *len, head.len())?;
                // A search always spells out a single item.
                head.resize(head.len().max(usize::from(fresh.is_single() && *len > 0)), Value::Zero);
                Ok(Value::Items { head, len: *len })
            }
            _ => Err(OTHER_TYPE.into()),
        }
    }

    fn check_length(&mut self, fresh: &Fresh, len: u32, given: usize) -> Fit<()> {
        self.is_typical &= (fresh.min_len..=fresh.max_len).contains(&len);
        let item_size = self.program.domains[fresh.item].size;
        let is_possible = given <= len as usize
            && len <= fresh.max_len.max(MAX_ITEMS)
            && len.saturating_add(1).checked_mul(item_size).is_some();
        if is_possible { Ok(()) } else { Err("is too long".into()) }
    }

    fn bytes(&mut self, fresh: &Fresh, len: u32, head: Vec<u8>) -> Fit<Value> {
        if self.program.domains[fresh.item].size != 1 {
            return Err(OTHER_TYPE.into());
        }
        self.is_typical &= fresh.is_bytes();
        self.check_length(fresh, len, head.len())?;
        Ok(Value::Bytes { head, len })
    }

    fn object(&self, position: usize, parameter: Option<usize>) -> Fit<Value> {
        let reference = || {
            let step = self.test.step_with_id(position.try_into().ok()?)?;
            let products = &self.program.operations[step.operation].products;
            let product = products.iter().position(|product| product.parameter == parameter)?;
            Some(Value::Object(Reference { step: step.id, product: product as u8 }))
        };
        reference().ok_or_else(|| "is an object that its call no longer makes".into())
    }
}
