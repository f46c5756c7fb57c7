//! Decides what a program's result is. If that turns out to be a function, `js/call.js` calls it.

use oxc_ast::ast::{Declaration, ExportDefaultDeclarationKind, Program, Statement};
use oxc_span::{GetSpan, Span};

use super::edits::Edits;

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
                    _ => keep(value, edits),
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
    let name = default_export.or_else(|| match last {
        Some(Statement::ExpressionStatement(statement)) => Some(keep(statement.expression.span(), edits)),
        None if program.body.is_empty() => program.directives.last().map(|text| keep(text.expression.span, edits)),
        _ => uncalled_function(program),
    });
    name.map(|name| format!(";return {name}")).unwrap_or_default()
}

fn keep(value: Span, edits: &mut Edits) -> String {
    edits.insert(value.start, ";const __result = (");
    edits.insert(value.end, " );");
    "__result".to_owned()
}

/// The function that the program declares and leaves for its caller to call.
fn uncalled_function(program: &Program) -> Option<String> {
    let declarations = program.body.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        other => other.as_declaration(),
    });
    let names = declarations.filter_map(|declaration| match declaration {
        Declaration::FunctionDeclaration(function) => function.name(),
        Declaration::VariableDeclaration(variables) => {
            let variable = variables.declarations.last()?;
            variable.init.as_ref()?.get_inner_expression().is_function().then(|| variable.id.get_identifier_name())?
        }
        _ => None,
    });
    let has_only_declarations = program
        .body
        .iter()
        .all(|s| s.is_declaration() || s.is_module_declaration() || matches!(s, Statement::EmptyStatement(_)));
    let is_called = |name: &str| {
        program.source_text.matches(&format!("{name}(")).count()
            > program.source_text.matches(&format!("function {name}(")).count()
    };
    let candidates = names.filter(|name| has_only_declarations && !is_called(name.as_str()));
    candidates.max_by_key(|name| ENTRY_NAMES.contains(&name.as_str())).map(|name| name.to_string())
}
