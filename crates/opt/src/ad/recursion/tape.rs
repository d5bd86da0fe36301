//! Writes values of any type to an array of `i64`s, one after the other, and reads them back.

use kenaz_base::PrimOp::{FromBits, ToBits};
use kenaz_base::PrimType::{I64, Unit};
use kenaz_base::{PrimType, Scalar};
use kenaz_ir::{Atom, Builder, Op, Tables, Type, Var, View};

use crate::ad::build::{like, read, when};
use crate::concat::place;
use crate::edit::blank;

#[derive(Clone, Copy)]
pub(super) struct Tape {
    pub array: Var,
    pub position: Atom,
}

impl Tape {
    pub fn blank(b: &mut Builder, length: Atom) -> Tape {
        Tape { array: blank(b, Type::SIZE.lift(&[length])).array(), position: 0.into() }
    }

    pub fn length(self, b: &Builder) -> Atom {
        b.tables.shape(self.array)[0]
    }

    pub fn arguments(self, b: &Builder) -> Vec<Atom> {
        vec![self.length(b), self.array.into(), self.position]
    }

    pub fn state(self) -> [Atom; 2] {
        [self.array.into(), self.position]
    }

    /// Makes the statement give the tape too, after its other results.
    pub fn returned_by(self, results: &mut Vec<Var>, tables: &mut Tables) -> Tape {
        let [array, position] = self.state().map(|part| like(tables, part));
        results.extend([array, position]);
        Tape { array, position: position.into() }
    }

    /// What does not fit is only counted.
    pub fn write(&mut self, b: &mut Builder, value: Atom) {
        let (Tape { array, position }, ty) = (*self, b.tables.type_of(value));
        let count = b.product(ty.shape());
        self.position = b.add(position, count);
        let fits = b.le(self.position, self.length(b));
        let store = |b: &mut Builder| {
            if !ty.is_array() {
                let (view, value) = (View::row(&[position], 1), encode(b, value));
                return vec![
                    b.bind(b.tables.type_of(array), Op::Update { array, view, value }).into(),
                ];
            }
            let flat = b.bind(Type::new(ty.element(), vec![count]), Op::Reshape(value.array()));
            let words = b.tabulate(count, |b, at| {
                let element = read(b, flat, &[at]);
                vec![encode(b, element)]
            });
            vec![place(b, array, position, words[0].into())]
        };
        self.array = when(b, fits, store, |_| vec![array.into()])[0].array();
    }

    pub fn read(&mut self, b: &mut Builder, ty: Type) -> Atom {
        let (Tape { array, position }, count) = (*self, b.product(ty.shape()));
        self.position = b.add(position, count);
        if !ty.is_array() {
            let word = read(b, array, &[position]);
            return decode(b, word, ty.element());
        }
        // A size that comes from floats may have been rounded otherwise when it was recorded.
        let last = b.sub(self.length(b), 1);
        let flat = b.tabulate(count, |b, at| {
            let at = b.add(position, at);
            let at = b.min(at, last);
            let word = read(b, array, &[at]);
            vec![decode(b, word, ty.element())]
        });
        b.bind(ty, Op::Reshape(flat[0])).into()
    }

    pub fn skip(self, b: &mut Builder, count: i64) -> Tape {
        Tape { position: b.add(self.position, count), ..self }
    }

    /// The tape at the position that it holds here.
    pub fn follow(mut self, b: &mut Builder) -> Tape {
        Tape { position: self.read(b, Type::SIZE), ..self }
    }
}

fn encode(b: &mut Builder, value: Atom) -> Atom {
    let bits = match b.tables.element(value) {
        Unit => return 0.into(),
        ty if ty.is_float() => b.prim(ToBits, ty, &[value]),
        _ => value,
    };
    b.convert(bits, I64)
}

fn decode(b: &mut Builder, word: Atom, ty: PrimType) -> Atom {
    match ty {
        Unit => Scalar::zero(Unit).into(),
        ty if ty.is_float() => {
            let bits = b.convert(word, ToBits.result_type(ty));
            b.prim(FromBits, ty, &[bits])
        }
        _ => b.convert(word, ty),
    }
}
