//! Decides what a program's result is. If that turns out to be a function, `js/call.js` calls it.

use std::collections::HashMap;

use oxc_ast::ast::{Declaration, ExportDefaultDeclarationKind, IdentifierReference, Program, Statement};
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};

use super::edits::Edits;

/// The variable that holds the result.
pub const RESULT: &str = "__result";
const ENTRY_NAMES: [&str; 3] = ["main", "run", "handler"];

/// Edits the program to keep its result, and returns the statement that must follow it.
pub fn return_result(program: &Program, edits: &mut Edits) -> String {
    let mut default_export = None;
    for statement in &program.body {
        match statement {
            Statement::ExportDefaultDeclaration(export) => {
                let value = export.declaration.span();
                edits.blank(Span::new(export.span.start, value.start));
                default_export = Some(match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) if function.id.is_some() => {
                        function.name().map_or(String::new(), |name| name.to_string())
                    }
                    _ => keep(value, " );", edits),
                });
            }
            Statement::ExportDeclaration(export) => {
                edits.blank(Span::new(export.span.start, export.declaration.span().start))
            }
            _ => {}
        }
    }
    // Functions are hoisted, so helpers may follow the statement that matters.
    let last =
        program.body.iter().rfind(|s| !matches!(s, Statement::FunctionDeclaration(_) | Statement::EmptyStatement(_)));
    let result = default_export.or_else(|| match last {
        Some(statement) if !statement.is_declaration() && !statement.is_module_declaration() => {
            keep_last_value(statement, edits);
            None
        }
        None if program.body.is_empty() => program.directives.last().map(|text| keep(text.expression.span, ")", edits)),
        _ => uncalled_function(program),
    });
    format!(";return {}", result.as_deref().unwrap_or(RESULT))
}

fn keep(value: Span, ending: &str, edits: &mut Edits) -> String {
    edits.insert(value.start, format!("{RESULT} = ("));
    edits.insert(value.end, ending);
    RESULT.to_owned()
}

/// As a console does, takes the last expression of whichever branch runs.
fn keep_last_value(statement: &Statement, edits: &mut Edits) {
    let branches = match statement {
        Statement::ExpressionStatement(statement) => return drop(keep(statement.expression.span(), ")", edits)),
        Statement::BlockStatement(block) => [block.body.last(), None],
        Statement::IfStatement(choice) => [Some(&choice.consequent), choice.alternate.as_ref()],
        Statement::TryStatement(attempt) => {
            [attempt.block.body.last(), attempt.handler.as_ref().and_then(|handler| handler.body.body.last())]
        }
        _ => return,
    };
    branches.into_iter().flatten().for_each(|branch| keep_last_value(branch, edits));
}

/// Every name that is read, and where.
#[derive(Default)]
struct References<'a>(HashMap<&'a str, Vec<Span>>);

impl<'a> Visit<'a> for References<'a> {
    fn visit_identifier_reference(&mut self, reference: &IdentifierReference<'a>) {
        self.0.entry(reference.name.as_str()).or_default().push(reference.span);
    }
}

/// The function that the program declares and leaves for its caller to call.
fn uncalled_function(program: &Program) -> Option<String> {
    let declarations = program.body.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    });
    let functions = declarations.filter_map(|declaration| match declaration {
        Declaration::FunctionDeclaration(function) => Some((function.name()?, function.span)),
        Declaration::VariableDeclaration(variables) => {
            let variable = variables.declarations.last().filter(|variable| {
                variable.init.as_ref().is_some_and(|init| init.get_inner_expression().is_function())
            })?;
            Some((variable.id.get_identifier_name()?, variable.span))
        }
        _ => None,
    });
    let mut references = References::default();
    references.visit_program(program);
    let is_used = |name: &str, own: Span| {
        references.0.get(name).is_some_and(|uses| uses.iter().any(|used| !own.contains_inclusive(*used)))
    };
    let unused = functions.filter(|(name, own)| !is_used(name.as_str(), *own)).map(|(name, _)| name);
    unused.max_by_key(|name| ENTRY_NAMES.contains(&name.as_str())).map(|name| name.to_string())
}
