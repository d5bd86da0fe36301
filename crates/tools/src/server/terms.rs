//! Values of any type on our side, and their way to and from a server.

use std::fmt;

use kenaz_data::{Reader, Value, index_of};
use kenaz_driver::Error;

use super::{Kind, Server, Type, Variable, names};
use crate::files;
use crate::terminal::list;

#[derive(Clone, PartialEq)]
pub(crate) enum Term {
    /// A number that takes the type of the place where it is used.
    Literal(String),
    Data(Value),
    Record(Vec<(String, Term)>),
    /// The items are in row-major order.
    Array {
        shape: Vec<usize>,
        element: String,
        items: Vec<Term>,
    },
    Variant(String, Vec<Term>),
    /// As the server stores it.
    Stored {
        ty: String,
        bytes: Vec<u8>,
    },
}

impl Term {
    pub fn tuple(parts: impl IntoIterator<Item = Term>) -> Term {
        Term::Record((0..).map(|position: usize| position.to_string()).zip(parts).collect())
    }

    /// A tuple of any number of parts but one.
    pub fn of_parts(mut parts: Vec<Term>) -> Term {
        if parts.len() == 1 { parts.remove(0) } else { Term::tuple(parts) }
    }

    /// The components of a tuple.
    pub fn parts(&self) -> Option<Vec<&Term>> {
        let Term::Record(fields) = self else { return None };
        let is_tuple = fields.iter().enumerate().all(|(at, (name, _))| *name == at.to_string());
        is_tuple.then(|| fields.iter().map(|(_, part)| part).collect())
    }
}

impl Server {
    pub fn upload(&mut self, term: &Term, ty: &Type) -> Result<Variable, Error> {
        let misfit = || Error::Input(format!("{term:.80} is not of type {}.", ty.name));
        let (command, mut words, parts): (_, Vec<String>, Vec<(&Term, &Type)>) =
            match (term, &ty.kind) {
                (Term::Stored { ty: stored, bytes }, _) if *stored == ty.name => {
                    return self.upload_bytes(bytes, ty);
                }
                (Term::Data(value), Kind::Plain(plain)) if value.ty() == *plain => {
                    return self.upload_bytes(&value.to_binary(), ty);
                }
                (Term::Literal(_) | Term::Array { .. }, Kind::Plain(plain)) => {
                    let value = Reader::new(term.to_string().as_bytes()).read(*plain);
                    return self.upload_bytes(&value.map_err(|_| misfit())?.to_binary(), ty);
                }
                (Term::Record(fields), Kind::Record(types)) if fields.len() == types.len() => {
                    let find =
                        |name| fields.iter().find(|(field, _)| field == name).ok_or_else(misfit);
                    let parts = types.iter().map(|(name, ty)| Ok((&find(name)?.1, ty)));
                    ("new", Vec::new(), parts.collect::<Result<_, Error>>()?)
                }
                (Term::Array { shape, items, .. }, Kind::Array { rank, element })
                    if shape.len() == *rank =>
                {
                    let parts = items.iter().map(|item| (item, &**element)).collect();
                    ("new_array", shape.iter().map(usize::to_string).collect(), parts)
                }
                (Term::Variant(name, payload), Kind::Sum(variants)) => {
                    let types =
                        variants.iter().find(|(each, _)| each == name).ok_or_else(misfit)?;
                    ("construct", vec![name.clone()], payload.iter().zip(&types.1).collect())
                }
                _ => return Err(misfit()),
            };
        for (part, ty) in parts {
            words.push(self.upload(part, ty)?.name);
        }
        let words: Vec<&str> = [&ty.name].into_iter().chain(&words).map(String::as_str).collect();
        self.define_one(command, &ty.name, &words)
    }

    pub fn upload_all(&mut self, terms: &[&Term], types: &[Type]) -> Result<Vec<Variable>, Error> {
        terms.iter().zip(types).map(|(term, ty)| self.upload(term, ty)).collect()
    }

    fn upload_bytes(&mut self, bytes: &[u8], ty: &Type) -> Result<Variable, Error> {
        let file = files::temporary_with(bytes)?;
        Ok(self.restore(file.path(), std::slice::from_ref(&ty.name))?.remove(0))
    }

    /// Takes records apart, and leaves arrays and sums whole.
    pub fn download(&mut self, variable: &Variable, ty: &Type) -> Result<Term, Error> {
        if let Kind::Record(fields) = &ty.kind {
            return self.download_fields(variable, fields, Server::download);
        }
        let bytes = files::read(self.store(std::slice::from_ref(variable))?.path())?;
        let Kind::Plain(plain) = ty.kind else {
            return Ok(Term::Stored { ty: ty.name.clone(), bytes });
        };
        let value = Reader::new(&bytes).read(plain);
        value.map(Term::Data).map_err(|fault| Error::System(format!("A stored value: {fault}.")))
    }

    pub fn download_all(&mut self, variables: &[Variable]) -> Result<Vec<Term>, Error> {
        let download = |variable: &Variable| {
            let ty = self.describe(&variable.ty)?;
            self.download(variable, &ty)
        };
        variables.iter().map(download).collect()
    }

    /// Takes everything apart, down to scalars and abstract values.
    pub fn dissect(&mut self, variable: &Variable, ty: &Type) -> Result<Term, Error> {
        match &ty.kind {
            Kind::Record(fields) => self.download_fields(variable, fields, Server::dissect),
            Kind::Array { element, .. } => {
                let shape = self.numbers(&["shape", &variable.name])?;
                let items = (0..shape.iter().product()).map(|position| {
                    let item = self.index(variable, &element.name, &index_of(position, &shape))?;
                    self.dissect(&item, element)
                });
                let items = items.collect::<Result<_, _>>()?;
                Ok(Term::Array { shape, element: element.name.clone(), items })
            }
            Kind::Sum(variants) => {
                let name = self.ask(&["variant", &variable.name])?.concat();
                let types =
                    variants.iter().filter(|(each, _)| *each == name).flat_map(|(_, types)| types);
                let type_names: Vec<String> = types.clone().map(|ty| ty.name.clone()).collect();
                let (payload, _) = self.define(&["destruct", &variable.name], &type_names, &[])?;
                let payload = payload.iter().zip(types).map(|(part, ty)| self.dissect(part, ty));
                Ok(Term::Variant(name.clone(), payload.collect::<Result<_, _>>()?))
            }
            Kind::Plain(_) | Kind::Abstract => Ok(match self.download(variable, ty)? {
                Term::Data(array) if array.rank() > 0 => Term::Array {
                    shape: array.shape().to_vec(),
                    element: array.element().to_string(),
                    items: array.scalars().map(|scalar| Term::Data(scalar.into())).collect(),
                },
                term => term,
            }),
        }
    }

    fn download_fields(
        &mut self,
        record: &Variable,
        fields: &[(String, Type)],
        download: fn(&mut Server, &Variable, &Type) -> Result<Term, Error>,
    ) -> Result<Term, Error> {
        let fields = fields.iter().map(|(name, ty)| {
            let field = self.define_one("project", &ty.name, &[&record.name, name])?;
            Ok((name.clone(), download(self, &field, ty)?))
        });
        fields.collect::<Result<_, _>>().map(Term::Record)
    }

    pub fn index(
        &mut self,
        array: &Variable,
        element: &str,
        index: &[usize],
    ) -> Result<Variable, Error> {
        let index: Vec<String> = index.iter().map(usize::to_string).collect();
        let mut words = names(std::slice::from_ref(array));
        words.extend(index.iter().map(String::as_str));
        self.define_one("index", element, &words)
    }
}

fn rows(shape: &[usize], items: &[Term]) -> String {
    match shape.split_first() {
        None => items[0].to_string(),
        Some((length, inner)) => {
            format!("[{}]", list(items.chunks(items.len() / length).map(|row| rows(inner, row))))
        }
    }
}

/// As Futhark source. A precision cuts it short.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&match self {
            Term::Literal(text) => text.clone(),
            Term::Data(value) => value.to_string(),
            Term::Record(fields) => match self.parts() {
                Some(parts) => format!("({})", list(parts)),
                None => format!(
                    "{{{}}}",
                    list(fields.iter().map(|(name, part)| format!("{name} = {part}")))
                ),
            },
            Term::Array { shape, element, items } if items.is_empty() => {
                let sizes: String = shape.iter().map(|size| format!("[{size}]")).collect();
                format!("empty({sizes}{element})")
            }
            Term::Array { shape, items, .. } => rows(shape, items),
            Term::Variant(name, payload) if payload.is_empty() => format!("#{name}"),
            Term::Variant(name, payload) => {
                let payload: String = payload.iter().map(|part| format!(" {part}")).collect();
                format!("(#{name}{payload})")
            }
            Term::Stored { ty, .. } => format!("#<opaque {ty}>"),
        })
    }
}
