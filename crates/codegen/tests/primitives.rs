//! The scalar and vector headers, held to `PrimOp::eval` on each instruction set that runs here.

mod support;

use std::fmt::Write;
use std::path::Path;

use kenaz_base::PrimOp::{self, *};
use kenaz_base::PrimType::{self, *};
use kenaz_base::Scalar;

/// How a C function is called.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Scalar,
    Vector,
    /// With this constant as the second operand, on scalars or on vectors.
    ScalarBy(i8),
    VectorBy(i8),
}

struct Function {
    op: PrimOp,
    ty: PrimType,
    form: Form,
}

fn functions(vectors: bool) -> Vec<Function> {
    let mut all = Vec::new();
    for ty in PrimType::NAMED {
        for op in PrimOp::all().filter(|op| op.applies_at(ty)) {
            let constants: &[i8] = match op {
                Div | Mod | Quot | Rem if ty.is_integer() => &[8, 7, -3],
                Shl | Shr | Lshr => &[3, 64],
                _ => &[],
            };
            let (plain, by): (_, fn(i8) -> Form) = if vectors {
                (Form::Vector, Form::VectorBy)
            } else {
                (Form::Scalar, Form::ScalarBy)
            };
            if !vectors || (ty != F16 && op != Convert(F16)) {
                let forms = constants.iter().copied().map(by).chain([plain]);
                all.extend(forms.map(|form| Function { op, ty, form }));
            }
        }
    }
    all
}

fn edge_values(ty: PrimType) -> Vec<Scalar> {
    if ty.is_float() {
        let sizes = [0.0, 1e-310, 1e-40, 6e-8, 0.3, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 100.75, 1000.0];
        let large = [65519.0, 65520.0, 2147483648.0, 3e9, 1e19, 3e38, 1e300, f64::INFINITY];
        let signed = sizes.into_iter().chain(large).flat_map(|x| [x, -x]);
        return signed.chain([f64::NAN]).map(|x| Scalar::from_float(ty, x)).collect();
    }
    let top = 1i128 << (ty.bits() - 1);
    let sizes =
        [0, 1, 2, 3, 7, 8, 31, 32, 63, 64, 100, 2049, 0x1234_5678_9abc, top / 3, top - 1, top];
    sizes.into_iter().flat_map(|x| [x, -x]).map(|x| Scalar::from_int(ty, x)).collect()
}

/// Evenly spread by the golden ratio: over all bit patterns, and over three ranges around zero.
fn spread_value(ty: PrimType, n: u64) -> Scalar {
    let bits = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let scale = [1.5, 12.0, 800.0, 2e6, 0.0][n as usize % 5];
    if scale == 0.0 || !ty.is_float() {
        return Scalar::from_bits(ty, bits >> (64 - ty.bits()));
    }
    Scalar::from_float(ty, scale * bits as i64 as f64 / i64::MAX as f64)
}

impl Function {
    fn operand_types(&self) -> [PrimType; 3] {
        [0, 1, 2].map(|position| self.op.operand_type(self.ty, position))
    }

    fn is_vector(&self) -> bool {
        matches!(self.form, Form::Vector | Form::VectorBy(_))
    }

    fn cases(&self) -> Vec<[Scalar; 3]> {
        let types = self.operand_types();
        let [firsts, mut seconds, thirds] = types.map(edge_values);
        match self.form {
            Form::ScalarBy(by) | Form::VectorBy(by) => {
                seconds = vec![Scalar::from_int(self.ty, by.into())];
            }
            _ if self.op.arity() == 1 => seconds.truncate(1),
            _ => {}
        }
        let pairs = seconds.iter().flat_map(|&b| firsts.iter().map(move |&a| (a, b)));
        let mut cases: Vec<_> =
            pairs.zip(thirds.iter().rev().cycle()).map(|((a, b), &c)| [a, b, c]).collect();
        let own = matches!(self.op, Exp | Log | Log2 | Log10 | Sin | Cos | Tanh | Erf | Erfc | Pow)
            || matches!(self.op, Tan | Asin | Acos | Atan | Atan2 | Log1p | Sinh | Cosh | Cbrt);
        let total = (cases.len() + if own && self.ty.is_float() { 20_000 } else { 50 })
            .next_multiple_of(16);
        for n in cases.len()..total {
            let second =
                if seconds.len() == 1 { seconds[0] } else { spread_value(types[1], n as u64 / 7) };
            cases.push([spread_value(types[0], n as u64), second, thirds[n % thirds.len()]]);
        }
        cases
    }

    /// A C function with the signature of a `step`.
    fn definition(&self, name: &str) -> String {
        let (op, ty, result) = (self.op.name(), self.ty, self.op.result_type(self.ty));
        let operands = self.operand_types().into_iter().zip(["a", "b", "c"]).take(self.op.arity());
        let load = |(ty, pointer)| match self.is_vector() {
            true => format!("kzv_load_{ty}({pointer})"),
            false => format!("*(kz_{ty} *){pointer}"),
        };
        let operands: Vec<String> = operands.map(load).collect();
        let (first, all) = (&operands[0], operands.join(", "));
        let body = match self.form {
            Form::Scalar => format!("*(kz_{result} *)r = kz_{op}_{ty}({all})"),
            Form::ScalarBy(by) => {
                format!("*(kz_{result} *)r = kz_{op}_{ty}({first}, (kz_{ty}){by})")
            }
            Form::Vector => format!("kzv_store_{result}(r, kzv_{op}_{ty}({all}))"),
            Form::VectorBy(by) => {
                format!("kzv_store_{result}(r, kzv_{op}_by_{ty}({first}, (kz_{ty}){by}))")
            }
        };
        format!("static void {name}(void *a, void *b, void *c, void *r) {{ {body}; }}\n")
    }

    fn call(&self, name: &str) -> String {
        let [a, b, c] = self.operand_types().map(PrimType::bytes);
        let result = self.op.result_type(self.ty).bytes();
        let lanes = if self.is_vector() { "KZ_LANES" } else { "1" };
        format!("apply({name}, {lanes}, (const int[]){{{a}, {b}, {c}, {result}}});\n")
    }

    /// `None` where any result will do.
    fn expected(&self, case: &[Scalar; 3]) -> Option<Scalar> {
        self.op.eval(self.ty, &case[..self.op.arity()])
    }

    fn allowed_ulps(&self) -> u64 {
        match self.op {
            Add | Sub | Mul | Div | Mod | Min | Max | Neg | Abs | Sgn | Sqrt | Select => 0,
            Ceil | Floor | Trunc | Round | FromBits | Nextafter | Copysign | Ldexp => 0,
            Convert(_) => 0,
            // The C library's, and the oracle's own error.
            Gamma | Lgamma | Tanpi => 16,
            _ => 4,
        }
    }

    fn accepts(&self, got: Scalar, expected: Scalar) -> bool {
        let (x, y) = (got.as_float(), expected.as_float());
        if !got.ty().is_float() {
            got == expected
        } else if x.is_nan() || y.is_nan() {
            x.is_nan() && y.is_nan()
        } else {
            let any_zero = matches!(self.op, Min | Max) && x == y;
            any_zero || got.bits().abs_diff(expected.bits()) <= self.allowed_ulps()
        }
    }
}

fn check_functions(name: &str, functions: &[Function], flags: &[&str]) {
    let (mut source, mut calls) = (String::from("#include \"apply.h\"\n"), String::new());
    let cases: Vec<_> = functions.iter().map(Function::cases).collect();
    let mut input = Vec::new();
    for (n, (function, cases)) in functions.iter().zip(&cases).enumerate() {
        source += &function.definition(&format!("step{n}"));
        calls += &function.call(&format!("step{n}"));
        input.extend((cases.len() as u64).to_le_bytes());
        for position in 0..3 {
            input.extend(cases.iter().flat_map(|case| case[position].bits().to_le_bytes()));
        }
    }
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.c"));
    std::fs::write(&path, format!("{source}int main(void) {{\n{calls}}}\n")).unwrap();
    let output = support::run(&support::compile(name, &[&path], flags), &[], &input);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let mut words = output.stdout.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    let mut faults = String::new();
    for (function @ Function { op, ty, form }, cases) in functions.iter().zip(&cases) {
        let results: Vec<u64> = cases.iter().map(|_| words.next().unwrap()).collect();
        let fault = cases.iter().zip(results).find_map(|(case, word)| {
            let expected = function.expected(case)?;
            let got = Scalar::from_bits(expected.ty(), word);
            (!function.accepts(got, expected)).then_some((&case[..op.arity()], got, expected))
        });
        if let Some((case, got, expected)) = fault {
            writeln!(faults, "{form:?} {op:?} {ty} {case:?} is {got}, not {expected}").unwrap();
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

fn check_vectors(name: &str, flags: &[&str]) {
    check_functions(name, &functions(true), flags);
    let lanes = support::compile(&format!("{name}_lanes"), &[Path::new("tests/c/lanes.c")], flags);
    let output = support::run(&lanes, &[], b"");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
    assert!(output.status.success(), "{}", output.status);
}

#[test]
fn scalars() {
    check_functions("scalars", &functions(false), &["-O1"]);
}

#[test]
fn plain_vectors() {
    check_vectors("plain", &["-O1"]);
}

#[test]
fn native_vectors() {
    check_vectors("native", &["-O2", "-march=native"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn avx2_vectors() {
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        check_vectors("avx2", &["-O1", "-mavx2", "-mfma"]);
    } else {
        eprintln!("skipped: this processor has no AVX2");
    }
}
