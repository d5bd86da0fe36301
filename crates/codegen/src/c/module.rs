//! The frame of a host program: its constants, functions and entry points.
//!
//! What a CPU program defines starts with `kz`, so that a library can rename it.

use kenaz_base::{Leaf, PrimType};
use kenaz_ir::{Entry, Function, FunctionId, Op, Program, Var, VarSet};

use super::{Sequential, Writer, emit, emit_open, text};

/// The constants of the program that a function reads.
pub fn constants_of(function: &Function, program: &Program) -> VarSet {
    let mut free = function.body.free_vars(&program.tables);
    free.retain(|var| !function.params.contains(var));
    free
}

fn constants(program: &Program) -> VarSet {
    program.functions.values().flat_map(|function| constants_of(function, program)).collect()
}

/// What must precede every function: the type of the constants.
pub fn constants_type<'a>(code: &mut impl Sequential<'a>) {
    code.out().open("typedef struct");
    let constants: Vec<Var> = constants(code.context().program).into_iter().collect();
    code.declare(&constants);
    emit!(code, "char never_empty;");
    code.out().close_with(" kz_constants;");
}

/// Results come back through pointers, and the return value says whether it failed.
fn signature<'a>(code: &impl Sequential<'a>, id: FunctionId) -> String {
    let function = &code.context().program.functions[&id];
    let results = function.results.iter().map(|&var| format!(", {} *{var}", code.type_name(var)));
    let params = function.params.iter().map(|&var| format!(", {} {var}", code.type_name(var)));
    let list: String = results.chain(params).collect();
    format!("static int {}(kz_thread *thread{list})", code.function_name(id))
}

pub fn prototype<'a>(code: &mut impl Sequential<'a>, id: FunctionId) {
    emit!(code, "{};", signature(code, id));
}

pub fn function<'a>(code: &mut impl Sequential<'a>, id: FunctionId) {
    let context = code.context();
    let function = &context.program.functions[&id];
    emit_open!(code, "\n{}", signature(code, id));
    if function.body.any(&mut |stmt| matches!(stmt.op, Op::Call(..))) {
        let frames = text::frames(function.origin, &context.program.tables, context.sources);
        let message = text::string(&format!("Recursion is too deep: out of stack.{frames}"));
        emit!(code, "if ((const char *)__builtin_frame_address(0) < thread->stack_limit)");
        emit!(code, "  return kz_fail(thread, {message});");
    }
    for constant in constants_of(function, context.program) {
        code.define(&[constant], &[format!("((kz_constants *)thread->constants)->{constant}")]);
    }
    let places: Vec<String> = function.results.iter().map(|result| format!("*{result}")).collect();
    code.body_into(&function.body, &places);
    emit!(code, "return 0;");
    code.out().close();
}

/// Every function, then the initialiser of the constants, the entry points and the `kz_program`.
/// `fields` are further designated initialisers of that.
pub fn program<'a>(code: &mut impl Sequential<'a>, fields: &str) {
    let program = code.context().program;
    program.functions.keys().for_each(|&id| function(code, id));
    code.out().open("\nstatic int kzp_initialise(kz_thread *thread)");
    code.stmts(&program.constants);
    for constant in constants(program) {
        emit!(code, "((kz_constants *)thread->constants)->{constant} = {constant};");
    }
    emit!(code, "return 0;");
    code.out().close();
    for (number, entry) in program.entries.iter().enumerate() {
        let callee = code.function_name(entry.function);
        entry_function(code.out(), number, entry, &callee);
    }
    let out = code.out();
    out.open("\nstatic const kz_entry kzp_entries[] =");
    program.entries.iter().enumerate().for_each(|(n, entry)| entry_row(out, n, entry));
    emit!(out, "{{0}}");
    out.close_with(";");
    emit!(out, "\n#if KZ_IN_PIECE(0)");
    out.open("const kz_program *kz_compiled_program(void)");
    let parameters = tuning_parameters(program);
    out.open("static const kz_parameter parameters[] =");
    for (name, class) in &parameters {
        emit!(out, "{{{}, {}}},", text::string(name), text::string(class));
    }
    emit!(out, "{{0}}");
    out.close_with(";");
    out.open("static const kz_program program =");
    emit!(out, ".parameter_count = {}, .parameters = parameters,", parameters.len());
    emit!(out, ".entry_count = {}, .entries = kzp_entries,", program.entries.len());
    emit!(out, ".constants_size = sizeof(kz_constants), .initialise = kzp_initialise, {fields}");
    out.close_with(";");
    emit!(out, "return &program;");
    out.close();
    emit!(out, "#endif");
}

/// The name and the class of each.
pub fn tuning_parameters(program: &Program) -> Vec<(String, String)> {
    let names = program.constants.iter().filter_map(|stmt| match &stmt.op {
        Op::Tuning(name, _) => Some((name.to_string(), "user".to_string())),
        _ => None,
    });
    let thresholds = super::thresholds::name_all(program).into_values();
    names.collect::<std::collections::BTreeSet<_>>().into_iter().chain(thresholds).collect()
}

fn entry_function(out: &mut Writer, number: usize, entry: &Entry, callee: &str) {
    // Every size, then every value, as `Entry` says.
    let places = |array: &str, values: &[Leaf]| -> Vec<String> {
        let sizes = values.iter().enumerate().flat_map(|(position, value)| {
            (0..value.rank).map(move |dimension| format!("{array}[{position}].shape[{dimension}]"))
        });
        let contents = values.iter().enumerate().map(|(position, value)| match value.element {
            _ if value.rank > 0 => format!("{array}[{position}].buffer"),
            PrimType::Bool | PrimType::Unit => format!("{array}[{position}].scalar.boolean"),
            element => format!("{array}[{position}].scalar.{element}"),
        });
        sizes.chain(contents).collect()
    };
    let results = places("results", &entry.signature.result.leaves())
        .into_iter()
        .map(|place| format!(", &{place}"));
    let args = places("arguments", &entry.signature.param_leaves())
        .into_iter()
        .map(|place| format!(", {place}"));
    emit_open!(
        out,
        "\nstatic int kzp_entry{number}(kz_thread *thread, const kz_value *arguments, kz_value *results)"
    );
    emit!(out, "return {callee}(thread{});", results.chain(args).collect::<String>());
    out.close();
}

fn entry_row(out: &mut Writer, number: usize, entry: &Entry) {
    let signature = &entry.signature;
    let (params, results) = (signature.param_leaves().len(), signature.result.leaves().len());
    emit!(out, "{{{}, {params}, {results},", text::string(&signature.name));
    for components in [signature.param_components(), signature.result_components()] {
        out.open("(const kz_signature[])");
        for component in components {
            let (name, type_name) =
                (text::string(component.name), text::string(&component.ty.name));
            let opaque = component.ty.as_plain().is_none() && !component.is_silent();
            for (position, Leaf { element, rank, .. }) in component.ty.leaves().iter().enumerate() {
                let (tag, consumed) = (text::element_tag(*element), component.consumed);
                let continued = position > 0;
                emit!(
                    out,
                    "{{{name}, {type_name}, {tag}, {rank}, {consumed}, {opaque}, {continued}}},"
                );
            }
        }
        emit!(out, "{{0}}");
        out.close_with(",");
    }
    emit!(out, "kzp_entry{number}}},");
}
