//! Array literals, ranges, indexing, updates and intrinsics.

use kenaz_base::{PrimType, Scalar};
use kenaz_sema::typed::{
    Exp, ExpKind, Function, Index, Intrinsic, Param, Pattern, RangeKind, Type,
};
use smallvec::SmallVec;

use super::{Compiler, record, run_all};
use crate::array::Array;
use crate::bounds::{self, Request, check_index, check_slice};
use crate::combinators::tabulate;
use crate::failure::{Outcome, Site};
use crate::machine::{Code, Machine};
use crate::value::Value;

enum Subscript {
    At(Code),
    Slice([Option<Code>; 3]),
}

/// Subscripts without a slice are the common case, and have a shorter way.
enum Subscripts {
    Points(Vec<Code>),
    Mixed(Vec<Subscript>),
}

pub(super) fn literals(ty: PrimType, scalars: &[Scalar]) -> Code {
    let bytes =
        scalars.iter().flat_map(|scalar| scalar.bits().to_le_bytes().into_iter().take(ty.bytes()));
    let array = Array::from_bytes(ty, [scalars.len() as i64].into_iter(), bytes.collect());
    Code::new(move |_| Ok(array.copy()?.into()))
}

impl Compiler<'_> {
    pub(super) fn array(&mut self, rows: &[Exp], site: Site) -> Code {
        let rows = self.exps(rows);
        Code::new(move |machine| {
            let rows = run_all(&rows, machine)?;
            site.blame(tabulate(rows.len() as i64, |index| Ok(rows[index as usize].clone())))
        })
    }

    pub(super) fn empty_array(&mut self, row: &Type, site: Site) -> Code {
        let row = self.blank(row);
        Code::new(move |machine| site.blame(row.run(machine)?.checked_blank())?.allocate_rows(0))
    }

    pub(super) fn range(
        &mut self,
        start: &Exp,
        second: Option<&Exp>,
        end: &Exp,
        kind: RangeKind,
        ty: PrimType,
        site: Site,
    ) -> Code {
        let (start, second, end) =
            (self.exp(start), second.map(|exp| self.exp(exp)), self.exp(end));
        Code::new(move |machine| {
            let mut number = |code: &Code| code.scalar(machine).map(Scalar::as_int);
            let (start, second) = (number(&start)?, second.as_ref().map(&mut number).transpose()?);
            site.blame(bounds::range(ty, start, second, number(&end)?, kind)).map(Value::from)
        })
    }

    pub(super) fn index(&mut self, array: &Exp, indices: &[Index], site: Site) -> Code {
        let array = self.exp(array);
        match self.subscripts(indices) {
            Subscripts::Points(points) => Code::new(move |machine| {
                let (array, index) = (array.run(machine)?, run_points(&points, machine)?);
                site.blame(check_index(array.first_leaf(), &index))?;
                Ok(array.get(&index))
            }),
            Subscripts::Mixed(subscripts) => Code::new(move |machine| {
                let (array, requests) = (array.run(machine)?, run_mixed(&subscripts, machine)?);
                let picks = site.blame(check_slice(array.first_leaf(), &requests))?;
                array.map_leaves(&|leaf| Ok(leaf.slice(&picks)))
            }),
        }
    }

    pub(super) fn update(
        &mut self,
        indices: &[Index],
        value: &Exp,
        array: &Exp,
        site: Site,
    ) -> Code {
        let (value, array) = (self.exp(value), self.exp(array));
        match self.subscripts(indices) {
            Subscripts::Points(points) => Code::new(move |machine| {
                let (index, value) = (run_points(&points, machine)?, value.run(machine)?);
                let mut array = array.run(machine)?;
                site.blame(check_index(array.first_leaf(), &index))?;
                site.blame(array.set(&index, &value))?;
                Ok(array)
            }),
            Subscripts::Mixed(subscripts) => Code::new(move |machine| {
                let (requests, value) = (run_mixed(&subscripts, machine)?, value.run(machine)?);
                let mut array = array.run(machine)?;
                let picks = site.blame(check_slice(array.first_leaf(), &requests))?;
                site.blame(array.set_slice(&picks, &value))?;
                Ok(array)
            }),
        }
    }

    fn subscripts(&mut self, indices: &[Index]) -> Subscripts {
        let points: Option<Vec<&Exp>> = indices
            .iter()
            .map(|index| if let Index::At(exp) = index { Some(exp) } else { None })
            .collect();
        if let Some(points) = points {
            return Subscripts::Points(points.into_iter().map(|exp| self.exp(exp)).collect());
        }
        let subscripts = indices.iter().map(|index| match index {
            Index::At(exp) => Subscript::At(self.exp(exp)),
            Index::Slice { start, end, stride } => Subscript::Slice(
                [start, end, stride].map(|part| part.as_ref().map(|exp| self.exp(exp))),
            ),
        });
        Subscripts::Mixed(subscripts.collect())
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Exp],
        ty: &Type,
        site: Site,
    ) -> Code {
        if let (Intrinsic::Map, [function, array]) = (intrinsic, arguments)
            && let Some(code) = self.map_of_zip(function, array, ty, site)
        {
            return code;
        }
        let arguments = self.exps(arguments);
        let row = match intrinsic {
            Intrinsic::Map | Intrinsic::FlatMap => self.blank_row(ty),
            _ => Code::Constant(Value::UNIT),
        };
        Code::new(move |machine| {
            let arguments = run_all(&arguments, machine)?;
            site.blame(machine.intrinsic(intrinsic, &arguments, &row))
        })
    }

    /// `map (\(x, y) -> …) (zip xs ys)`, as `map2` is written, needs no copies and no pairs.
    fn map_of_zip(&mut self, function: &Exp, array: &Exp, ty: &Type, site: Site) -> Option<Code> {
        let (ExpKind::Lambda(lambda), ExpKind::Intrinsic(Intrinsic::Zip, arrays, _)) =
            (&function.kind, &array.kind)
        else {
            return None;
        };
        let [Param { pattern: Pattern::Record(fields), consumed: false }] = &lambda.params[..]
        else {
            return None;
        };
        let params = fields.iter().map(|field| Param { pattern: field.clone(), consumed: false });
        let function = self.lambda(&Function { params: params.collect(), ..(**lambda).clone() });
        let (arrays, row) = (self.exps(arrays), self.blank_row(ty));
        Some(Code::new(move |machine| {
            let (function, arrays) = (function.run(machine)?, run_all(&arrays, machine)?);
            site.blame(machine.map(&function, &arrays, &row))
        }))
    }

    /// The blank of a row of an array of this type, or of a record of such arrays.
    fn blank_row(&mut self, ty: &Type) -> Code {
        match ty {
            Type::Array(_, row) => self.blank(row),
            Type::Record(fields) => {
                record(fields.iter().map(|(_, field)| self.blank_row(field)).collect())
            }
            _ => unreachable!("a map gives arrays"),
        }
    }
}

#[inline]
fn run_points(points: &[Code], machine: &mut Machine) -> Outcome<SmallVec<[i64; 4]>> {
    let mut index = SmallVec::new();
    for point in points {
        index.push(point.size(machine)?);
    }
    Ok(index)
}

fn run_mixed(subscripts: &[Subscript], machine: &mut Machine) -> Outcome<SmallVec<[Request; 3]>> {
    let request = |subscript: &Subscript| match subscript {
        Subscript::At(index) => Ok(Request::At(index.size(machine)?)),
        Subscript::Slice([start, end, step]) => {
            let mut run =
                |part: &Option<Code>| part.as_ref().map(|code| code.size(machine)).transpose();
            Ok(Request::Slice { start: run(start)?, end: run(end)?, step: run(step)? })
        }
    };
    subscripts.iter().map(request).collect()
}
