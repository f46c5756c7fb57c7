//! Turns whatever form a model wrote into one async function, without moving a line.

mod edits;
mod entry;
mod types;

use oxc_allocator::Allocator;
use oxc_ast::ast::{Program, Statement};
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use self::edits::Edits;

/// Put before the code on trial: only a lone expression or function can follow it.
const AS_EXPRESSION: &str = "export default ";
const EXCERPT_CHARACTERS: usize = 120;

pub struct Script {
    /// The code as sent, with any Markdown around it blanked.
    source: String,
    edits: Edits,
    text: String,
}

impl Script {
    /// What stack traces call it.
    pub const NAME: &str = "script";

    pub fn prepare(code: &str) -> Result<Self, String> {
        let source = without_fences(code);
        if source.trim().is_empty() {
            return Err("The code is empty. Send an async arrow function: async () => { … }".to_owned());
        }
        let allocator = Allocator::default();
        let trial = format!("{AS_EXPRESSION}{source}");
        let (program, shift) =
            match parse(&allocator, &trial).map(|program| is_one_statement(&program).then_some(program)) {
                Ok(Some(program)) => (program, AS_EXPRESSION.len()),
                other => match (parse(&allocator, &source), other.err()) {
                    (Ok(program), _) => (program, 0),
                    // Whichever reading got further is the one that was meant.
                    (Err((at, _)), Some((further, message))) if further > at + AS_EXPRESSION.len() => {
                        return Err(syntax_error(&source, further - AS_EXPRESSION.len(), &message));
                    }
                    (Err((at, message)), _) => return Err(syntax_error(&source, at, &message)),
                },
            };
        let mut edits = Edits::new(shift);
        let ending = entry::return_result(&program, &mut edits);
        let mut eraser = types::Eraser { source: program.source_text, edits: &mut edits, unsupported: None };
        eraser.visit_program(&program);
        if let Some((span, message)) = eraser.unsupported {
            return Err(syntax_error(&source, span.start as usize - shift, message));
        }
        let text = format!("(async () => {{ let {};\n{}\n{ending}}})", entry::RESULT, edits.apply(&source));
        Ok(Self { source, edits, text })
    }

    /// An expression for an async function, whose first line is not the code's.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the innermost frame of `stack` that is in this script lies in the code as sent.
    pub fn locate(&self, stack: &str) -> String {
        let position = stack.lines().filter(|line| line.trim_start().starts_with("at ")).find_map(|frame| {
            let (line, column) =
                frame.rsplit_once(&format!("{}:", Self::NAME))?.1.trim_end_matches(')').split_once(':')?;
            self.edits.original_offset(&self.source, line.parse().ok()?, column.parse().ok()?)
        });
        let in_prelude =
            || stack.lines().find(|frame| frame.contains("prelude:")).map(|frame| format!("\n    {}", frame.trim()));
        position.map(|offset| cite(&self.source, offset)).or_else(in_prelude).unwrap_or_default()
    }
}

fn is_one_statement(program: &Program) -> bool {
    program.body.iter().filter(|statement| !matches!(statement, Statement::EmptyStatement(_))).count() == 1
}

/// On failure: the offset and the message of the first error.
fn parse<'a>(allocator: &'a Allocator, source: &'a str) -> Result<Program<'a>, (usize, String)> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, source, SourceType::ts().with_module(true)).with_options(options).parse();
    match parsed.diagnostics.first() {
        Some(error) => {
            Err((error.labels.first().map_or(0, |label| label.offset() as usize), error.message.to_string()))
        }
        None => Ok(parsed.program),
    }
}

fn syntax_error(source: &str, offset: usize, message: &str) -> String {
    format!("SyntaxError: {message}{}", cite(source, offset))
}

fn cite(source: &str, offset: usize) -> String {
    let (before, after) = source.split_at(source.floor_char_boundary(offset));
    let (line, start) = (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap_or_default());
    let column = start.chars().count();
    let whole_line = start.chars().chain(after.chars().take_while(|c| *c != '\n'));
    let excerpt: String =
        whole_line.skip(column.saturating_sub(EXCERPT_CHARACTERS / 2)).take(EXCERPT_CHARACTERS).collect();
    format!("\n    at line {line}, column {}: {}", column + 1, excerpt.trim())
}

/// The code within Markdown, in its place.
fn without_fences(code: &str) -> String {
    let code = code.trim_start_matches('\u{feff}');
    let trimmed = code.trim_start();
    let opening = if trimmed.starts_with("`async") {
        Some(code.len() - trimmed.len())
    } else {
        code.find("```").or(code.find("~~~"))
    };
    // What comes before must be prose: in code, these marks are within a string or a comment.
    let is_prose = |before: &str| {
        before.trim().is_empty() || before.ends_with('\n') && !before.contains(['`', '=', '{', ';', '/'])
    };
    let Some(start) = opening.filter(|start| is_prose(&code[..*start])) else { return code.to_owned() };
    let after_fence = code[start..].trim_start_matches(['`', '~']);
    let fence = &code[start..code.len() - after_fence.len()];
    let word_end = after_fence.trim_start_matches(' ').trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let language = after_fence[..after_fence.len() - word_end.len()].trim();
    let names_language = word_end.trim_start_matches([' ', '\r']).starts_with('\n')
        || ["js", "javascript", "ts", "typescript"].contains(&language);
    let body = if fence.len() > 1 && names_language { word_end } else { after_fence };
    edits::blanked(&code[..code.len() - body.len()]) + body.rsplit_once(fence).map_or(body, |(inside, _)| inside)
}
