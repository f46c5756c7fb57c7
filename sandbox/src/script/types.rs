//! Blanks TypeScript's syntax in place. It also keeps the digits of integer literals that a number would round.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::edits::Edits;

const TYPE_MODIFIERS: [&str; 6] = ["public", "private", "protected", "readonly", "override", "abstract"];

pub struct Eraser<'e> {
    pub source: &'e str,
    pub edits: &'e mut Edits,
    pub unsupported: Option<(Span, &'static str)>,
}

impl Eraser<'_> {
    fn blank(&mut self, start: u32, end: u32) {
        self.edits.blank(Span::new(start, end));
    }

    /// Blanks a statement, and leaves its neighbours apart.
    fn remove(&mut self, span: Span) {
        self.edits.blank(span);
        self.edits.insert(span.start, ";");
    }

    /// Blanks one of `marks` if it is what comes next after `at`.
    fn blank_mark(&mut self, at: u32, marks: &[char]) {
        let rest = self.source[at as usize..].trim_start_matches([' ', '\t', '\r', '\n', ']']);
        if rest.starts_with(marks) {
            let start = (self.source.len() - rest.len()) as u32;
            self.blank(start, start + 1);
        }
    }

    fn blank_modifiers(&mut self, start: u32, end: u32) {
        let mut at = start;
        for word in self.source[start as usize..end as usize].split_inclusive(char::is_whitespace) {
            if TYPE_MODIFIERS.contains(&word.trim_end()) {
                self.blank(at, at + word.len() as u32);
            }
            at += word.len() as u32;
        }
    }

    fn is_type_only(declaration: &Declaration) -> bool {
        matches!(declaration, Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_))
            || declaration.declare()
            || matches!(declaration, Declaration::FunctionDeclaration(function) if function.body.is_none())
    }

    /// `constructor(private x)` also assigns `this.x`.
    fn assign_parameter_properties(&mut self, constructor: &Function) {
        let Some(body) = &constructor.body else { return };
        let super_call = body.statements.iter().find(
            |statement| matches!(statement, Statement::ExpressionStatement(s) if s.expression.is_super_call_expression()),
        );
        let at = super_call.map_or(body.span.start + 1, |statement| statement.span().end);
        for parameter in constructor.params.items.iter().filter(|parameter| parameter.has_modifier()) {
            if let Some(name) = parameter.pattern.get_identifier_name() {
                self.edits.insert(at, format!(";this.{name} = {name};"));
            }
        }
    }
}

impl<'a> Visit<'a> for Eraser<'_> {
    fn visit_numeric_literal(&mut self, literal: &NumericLiteral<'a>) {
        let digits = literal.span.source_text(self.source);
        if digits.len() > 15 && digits.bytes().all(|byte| byte.is_ascii_digit()) && literal.value.to_string() != digits
        {
            self.edits.blank(literal.span);
            self.edits.insert(literal.span.start, format!("{digits}n"));
        }
    }

    /// In arithmetic such a literal is a magnitude and not an id, and a BigInt there would throw.
    fn visit_binary_expression(&mut self, binary: &BinaryExpression<'a>) {
        let is_arithmetic = !binary.operator.is_equality() && !binary.operator.is_compare();
        let is_text = |side: &Expression| side.is_string_literal();
        for (side, other) in [(&binary.left, &binary.right), (&binary.right, &binary.left)] {
            if !(is_arithmetic && side.is_number_literal() && !is_text(other)) {
                self.visit_expression(side);
            }
        }
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if !call.callee.span().source_text(self.source).starts_with("Math.")
            || !matches!(call.callee, Expression::StaticMemberExpression(ref member) if member.object.is_identifier_reference())
        {
            return walk::walk_call_expression(self, call);
        }
        call.arguments
            .iter()
            .filter(|argument| !matches!(argument, Argument::NumericLiteral(_)))
            .for_each(|argument| self.visit_argument(argument));
    }

    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        match import.import_kind {
            ImportOrExportKind::Type => self.remove(import.span),
            ImportOrExportKind::Value => {
                self.unsupported = Some((import.span, "there are no modules to import; use the globals"))
            }
        }
    }

    fn visit_declaration(&mut self, declaration: &Declaration<'a>) {
        if Self::is_type_only(declaration) {
            self.remove(declaration.span())
        } else {
            walk::walk_declaration(self, declaration)
        }
    }

    fn visit_ts_namespace_declaration(&mut self, namespace: &TSNamespaceDeclaration<'a>) {
        self.unsupported = Some((namespace.span, "TypeScript namespaces are not supported; use an object"));
    }

    /// `enum E { A, B = 5 }` becomes a block that fills an object, with numbers mapped back to names.
    fn visit_ts_enum_declaration(&mut self, declaration: &TSEnumDeclaration<'a>) {
        let name = declaration.id.name;
        let mut code = format!("var {name} = {{}}; {{ let __value = -1;");
        for member in &declaration.body.members {
            let key = member.id.static_name();
            let value =
                member.initializer.as_ref().map_or("__value + 1", |value| value.span().source_text(self.source));
            code += &format!("{name}[{:?}] = __value = {};", key.as_str(), value.replace('\n', " "));
            code += &format!("if (typeof __value === 'number') {name}[__value] = {:?};", key.as_str());
            if let TSEnumMemberName::Identifier(_) = member.id {
                code += &format!("const {key} = __value;");
            }
        }
        self.edits.blank(declaration.span);
        self.edits.insert(declaration.span.start, code + "}");
    }

    fn visit_ts_type_annotation(&mut self, annotation: &TSTypeAnnotation<'a>) {
        self.edits.blank(annotation.span);
    }

    fn visit_ts_type_parameter_declaration(&mut self, parameters: &TSTypeParameterDeclaration<'a>) {
        self.edits.blank(parameters.span);
    }

    fn visit_ts_type_parameter_instantiation(&mut self, arguments: &TSTypeParameterInstantiation<'a>) {
        self.edits.blank(arguments.span);
    }

    fn visit_ts_this_parameter(&mut self, this: &TSThisParameter<'a>) {
        self.edits.blank(this.span);
        self.blank_mark(this.span.end, &[',']);
    }

    fn visit_ts_as_expression(&mut self, cast: &TSAsExpression<'a>) {
        self.blank(cast.expression.span().end, cast.span.end);
        self.visit_expression(&cast.expression);
    }

    fn visit_ts_satisfies_expression(&mut self, check: &TSSatisfiesExpression<'a>) {
        self.blank(check.expression.span().end, check.span.end);
        self.visit_expression(&check.expression);
    }

    fn visit_ts_non_null_expression(&mut self, assertion: &TSNonNullExpression<'a>) {
        self.blank(assertion.expression.span().end, assertion.span.end);
        self.visit_expression(&assertion.expression);
    }

    fn visit_ts_type_assertion(&mut self, cast: &TSTypeAssertion<'a>) {
        self.blank(cast.span.start, cast.expression.span().start);
        self.edits.insert(cast.span.start, "(");
        self.edits.insert(cast.span.end, ")");
        self.visit_expression(&cast.expression);
    }

    /// No line may break between `)` and `=>`, so the parenthesis moves behind a return type.
    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        if let Some(return_type) = &arrow.return_type {
            self.blank(arrow.params.span.end - 1, arrow.params.span.end);
            self.edits.insert(return_type.span.end, ")");
        }
        walk::walk_arrow_function_expression(self, arrow);
    }

    fn visit_formal_parameter(&mut self, parameter: &FormalParameter<'a>) {
        self.blank_modifiers(parameter.span.start, parameter.pattern.span().start);
        self.blank_mark(parameter.pattern.span().end, &['?']);
        walk::walk_formal_parameter(self, parameter);
    }

    fn visit_variable_declarator(&mut self, variable: &VariableDeclarator<'a>) {
        if variable.definite {
            self.blank_mark(variable.id.span().end, &['!']);
        }
        walk::walk_variable_declarator(self, variable);
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        if class.r#abstract {
            self.blank(class.span.start, class.span.start + "abstract".len() as u32);
        }
        if let Some(first) = class.implements.first()
            && let Some(keyword) = self.source[..first.span.start as usize].rfind("implements")
        {
            self.blank(keyword as u32, class.body.span.start);
        }
        walk::walk_class(self, class);
    }

    fn visit_class_element(&mut self, element: &ClassElement<'a>) {
        let is_type_only = match element {
            ClassElement::TSIndexSignature(_) => true,
            ClassElement::MethodDefinition(method) => method.value.body.is_none(),
            ClassElement::PropertyDefinition(property) => property.declare || element.is_abstract(),
            _ => false,
        };
        if is_type_only {
            return self.remove(element.span());
        }
        if let Some(key) = element.property_key() {
            self.blank_modifiers(element.span().start, key.span().start);
            self.blank_mark(key.span().end, &['?', '!']);
        }
        if let ClassElement::MethodDefinition(method) = element {
            self.assign_parameter_properties(&method.value);
        }
        walk::walk_class_element(self, element);
    }
}
