//! The arguments of `push_many`: checked as a whole, then fed to the library a chunk at a time.
//!
//! A chunk fits the first-level cache, and nothing is made for an array's element unless it leaves
//! the queue through Python.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyRange, PyRangeMethods, PyTuple};

use crate::array::{Array, Flags, open_buffer};
use crate::errors::{check, no_memory, raise};
use crate::number::{Kind, Number};
use crate::objects::text;
use crate::payload::Word;
use crate::priority::{PriorityType, wide_clash};
use crate::store::Store;

const CHUNK: usize = 1024;

/// The start and length of each chunk.
fn chunks(len: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..len)
        .step_by(CHUNK)
        .map(move |start| (start, CHUNK.min(len - start)))
}

fn scratch<T: Clone + Default>(len: usize) -> PyResult<Vec<T>> {
    let mut scratch = Vec::new();
    scratch.try_reserve_exact(len).map_err(no_memory)?;
    scratch.resize(len, T::default());
    Ok(scratch)
}

fn at_index(py: Python<'_>, index: usize, error: PyErr) -> PyErr {
    let add_note = || {
        let note = text(py, format_args!("at priorities[{index}]"))?;
        error.value(py).call_method1(text(py, "add_note")?, (note,))
    };
    add_note().err().unwrap_or(error)
}

enum Priorities {
    Array(Array),
    Keys {
        bits: Vec<u64>,
        kinds: Vec<Kind>,
        wide: Option<Kind>,
    },
}

impl Priorities {
    fn new(object: &Bound<'_, PyAny>, priority_type: PriorityType) -> PyResult<Self> {
        if let Some(array) = Array::new(object) {
            return Ok(Self::Array(array));
        }
        if open_buffer(object).is_ok_and(|buffer| buffer.dimensions() > 1) {
            return Err(raise::<PyValueError>(
                "the priorities must have one dimension; pass priorities.ravel()",
            ));
        }
        let (mut bits, mut kinds, mut wide) = (Vec::new(), Vec::new(), None);
        for (index, priority) in object.try_iter()?.enumerate() {
            let priority = priority?;
            let key = match priority_type.usual_key(&priority) {
                Some(key) => key,
                None => priority
                    .extract()
                    .and_then(|number| priority_type.key(number))
                    .map_err(|error| at_index(object.py(), index, error))?,
            };
            if priority_type.is_wide(key.bits) && *wide.get_or_insert(key.kind) != key.kind {
                return Err(at_index(object.py(), index, wide_clash()));
            }
            bits.try_reserve(1).map_err(no_memory)?;
            kinds.try_reserve(1).map_err(no_memory)?;
            bits.push(key.bits);
            kinds.push(key.kind);
        }
        Ok(Self::Keys { bits, kinds, wide })
    }

    fn len(&self) -> usize {
        match self {
            Self::Array(array) => array.len(),
            Self::Keys { bits, .. } => bits.len(),
        }
    }

    /// Raises now what any chunk would. Most arrays pass by their type alone, without being read.
    fn validate(&self, py: Python<'_>, store: &Store) -> PyResult<()> {
        let Self::Array(array) = self else {
            return Ok(());
        };
        let priority_type = store.priority_type;
        // The default map has keys for the ends of the 64-bit types, but not for their neighbours.
        let fits = |bound| {
            priority_type
                .bits(bound)
                .is_some_and(|bits| !priority_type.is_wide(bits))
        };
        if array.bounds().into_iter().all(fits) && store.claim_wide(array.kind()) {
            return Ok(());
        }
        let mut keys = [0; CHUNK];
        chunks(array.len())
            .try_for_each(|(start, len)| self.keys(py, store, start, &mut keys[..len]))
    }

    /// Fills `keys` for entries that are to be queued before any Python code runs.
    fn keys(&self, py: Python<'_>, store: &Store, start: usize, keys: &mut [u64]) -> PyResult<()> {
        let clash = match self {
            Self::Keys { bits, wide, .. } => {
                keys.copy_from_slice(&bits[start..][..keys.len()]);
                wide.is_some_and(|kind| !store.claim_wide(kind))
            }
            Self::Array(array) => {
                read_keys(py, array, store.priority_type, start, keys)?;
                !store.claim_wide(array.kind())
                    && keys.iter().any(|&key| store.priority_type.is_wide(key))
            }
        };
        if clash { Err(wide_clash()) } else { Ok(()) }
    }
}

fn read_keys(
    py: Python<'_>,
    array: &Array,
    priority_type: PriorityType,
    start: usize,
    keys: &mut [u64],
) -> PyResult<()> {
    use PriorityType::{Int64, Mixed, Uint64};
    // One loop for each map, with no choice left inside it.
    let all_usual = match priority_type {
        Mixed => array.convert(start, keys, |number| Mixed.usual_bits(number)),
        Int64 => array.convert(start, keys, |number| Int64.usual_bits(number)),
        Uint64 => array.convert(start, keys, |number| Uint64.usual_bits(number)),
    };
    if !all_usual {
        for (index, bits) in (start..).zip(keys) {
            let key = priority_type.key(array.get(index));
            *bits = key.map_err(|error| at_index(py, index, error))?.bits;
        }
    }
    Ok(())
}

/// False if any element does not fit a word.
fn read_inline_ints(array: &Array, start: usize, ints: &mut [u64]) -> bool {
    array.convert(start, ints, |number| match number {
        Number::Int(int) if Word::can_inline(int) => Some(int as u64),
        _ => None,
    })
}

enum Items<'py> {
    Range { first: isize, step: isize },
    Ints(Array),
    Objects(Bound<'py, PyTuple>),
}

impl<'py> Items<'py> {
    /// The items and how many there are.
    fn new(object: &Bound<'py, PyAny>) -> PyResult<(Self, usize)> {
        if let Ok(range) = object.cast::<PyRange>()
            && let (Ok(first), Ok(stop), Ok(step)) = (range.start(), range.stop(), range.step())
            && Word::can_inline(first as i128)
            && Word::can_inline(stop as i128)
        {
            return Ok((Self::Range { first, step }, range.len()?));
        }
        if let Some(array) = Array::new(object).filter(|array| array.kind() == Kind::Int) {
            let len = array.len();
            let mut ints = [0; CHUNK];
            if chunks(len).all(|(start, len)| read_inline_ints(&array, start, &mut ints[..len])) {
                return Ok((Self::Ints(array), len));
            }
        }
        // A tuple of its own, which no callback can change.
        let objects = object
            .py()
            .get_type::<PyTuple>()
            .call1((object,))?
            .cast_into::<PyTuple>()?;
        let len = objects.len();
        Ok((Self::Objects(objects), len))
    }

    #[inline(always)]
    fn words(&self, start: usize, words: &mut [Word], kind: Kind) {
        match self {
            &Self::Range { first, step } => {
                let mut int = first + start as isize * step;
                for word in words {
                    *word = Word::inline(int).with_kind(kind);
                    int = int.wrapping_add(step);
                }
            }
            Self::Ints(array) => {
                let ints = &mut [0; CHUNK][..words.len()];
                read_inline_ints(array, start, ints);
                for (word, &mut int) in words.iter_mut().zip(ints) {
                    *word = Word::inline(int as isize).with_kind(kind);
                }
            }
            Self::Objects(objects) => {
                for (word, object) in words.iter_mut().zip(&objects.as_slice()[start..]) {
                    *word = Word::object(object).with_kind(kind);
                }
            }
        }
    }
}

pub struct Batch<'py> {
    py: Python<'py>,
    priorities: Priorities,
    items: Items<'py>,
    admitted: Option<Flags>,
}

impl<'py> Batch<'py> {
    pub fn new(
        store: &Store,
        priorities: &Bound<'py, PyAny>,
        items: Option<&Bound<'py, PyAny>>,
        admitted: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Self> {
        let py = priorities.py();
        let priorities = Priorities::new(priorities, store.priority_type)?;
        let len = priorities.len();
        let (items, item_count) =
            items.map_or(Ok((Items::Range { first: 0, step: 1 }, len)), Items::new)?;
        if item_count != len {
            return Err(raise::<PyValueError>(format_args!(
                "got {len} priorities but {item_count} items"
            )));
        }
        let admitted = admitted.map(|object| Flags::new(object, len)).transpose()?;
        priorities.validate(py, store)?;
        Ok(Self {
            py,
            priorities,
            items,
            admitted,
        })
    }

    /// Returns how many were admitted. `between` follows each chunk, and may run Python code.
    pub fn push(&self, store: &Store, between: impl Fn() -> PyResult<()>) -> PyResult<usize> {
        let size = CHUNK.min(self.priorities.len());
        let (mut keys, mut words, mut flags) = (scratch(size)?, scratch(size)?, scratch(size)?);
        let mut total = 0;
        // An error can end the batch early, and the flags must be true then too.
        if let Some(admitted) = &self.admitted {
            chunks(self.priorities.len())
                .for_each(|(start, len)| admitted.write(start, &flags[..len]));
        }
        for (start, len) in chunks(self.priorities.len()) {
            let (keys, words, flags) = (&mut keys[..len], &mut words[..len], &mut flags[..len]);
            self.priorities.keys(self.py, store, start, keys)?;
            match &self.priorities {
                Priorities::Array(array) => self.items.words(start, words, array.kind()),
                Priorities::Keys { kinds, .. } => {
                    self.items.words(start, words, Kind::Int);
                    for (word, &kind) in words.iter_mut().zip(&kinds[start..]) {
                        *word = word.with_kind(kind);
                    }
                }
            }
            // SAFETY: attached, and `self.items` holds every object among the words.
            let (status, count) = unsafe { store.push_many(keys, words, flags) };
            total += count;
            if let Some(admitted) = &self.admitted {
                admitted.write(start, flags);
            }
            between()?;
            check(status)?;
        }
        Ok(total)
    }
}
