//! Everything that the isolate's JavaScript can ask of Rust. `js/types.d.ts` has the same list.

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use codemode_protocol::{FromWorker, Question};
use deno_core::{OpState, op2, v8};

use crate::{
    call::{Call, Outcome},
    connection,
    fatal::out_of_memory,
    web_ops::*,
};

deno_core::extension!(
    codemode,
    ops = [
        op_cm_module,
        op_cm_run_next,
        op_cm_finish,
        op_cm_log,
        op_cm_notice,
        op_cm_suspect,
        op_cm_wake_after,
        op_cm_ask,
        op_cm_describe,
        op_cm_body_text,
        op_cm_body_bytes,
        op_cm_has_long_number,
        op_cm_chunk,
        op_cm_chunk_name,
        op_cm_chunk_weight,
        op_cm_chunk_count,
        op_cm_path_item,
        op_cm_encode,
        op_cm_decode,
        op_cm_to_base64,
        op_cm_from_base64,
        op_cm_url,
        op_cm_parse_query,
        op_cm_write_query,
        op_cm_random,
    ]
);

macro_rules! modules {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../js/", $name, ".js")))),*] };
}

/// Each is one function expression, in ASCII. The first four are in the snapshot; the rest compile on first use.
const MODULES: &[(&str, &str)] = &modules![
    "boot",
    "spec",
    "call",
    "request",
    "blob",
    "body",
    "clone",
    "console",
    "encoding",
    "expand",
    "fetch",
    "paginate",
    "next-page",
    "pairs",
    "timers",
    "url",
    "values"
];

pub fn origin<'s>(scope: &v8::PinScope<'s, '_>, name: &str, line: i32) -> v8::ScriptOrigin<'s> {
    let name = v8::String::new(scope, name).unwrap_or_else(|| out_of_memory());
    v8::ScriptOrigin::new(scope, name.into(), line, 0, false, 0, None, false, false, false, None)
}

/// With `eager`, the module's bytecode is made now, and so goes into a snapshot.
pub fn compile_module<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    name: &str,
    eager: bool,
) -> Option<v8::Local<'s, v8::Value>> {
    use v8::script_compiler::{CompileOptions, NoCacheReason, Source, compile};
    let (_, text) = MODULES.iter().find(|(known, _)| *known == name)?;
    let mut source = Source::new(v8::String::new(scope, text)?, Some(&origin(scope, "codemode", 0)));
    let options = if eager { CompileOptions::EagerCompile } else { CompileOptions::NoCompileOptions };
    compile(scope, &mut source, options, NoCacheReason::NoReason)?.run(scope)
}

pub fn or_undefined<'s>(
    scope: &v8::PinScope<'s, '_>,
    value: Option<impl Into<v8::Local<'s, v8::Value>>>,
) -> v8::Local<'s, v8::Value> {
    value.map_or_else(|| v8::undefined(scope).into(), Into::into)
}

#[op2(reentrant)]
fn op_cm_module<'s>(scope: &mut v8::PinScope<'s, '_>, #[string] name: &str) -> v8::Local<'s, v8::Value> {
    let module = compile_module(scope, name, false);
    or_undefined(scope, module)
}

/// Runs the prelude, and the next time the script.
#[op2(reentrant)]
fn op_cm_run_next<'s>(scope: &mut v8::PinScope<'s, '_>, state: Rc<RefCell<OpState>>) -> v8::Local<'s, v8::Value> {
    let script = state.borrow_mut().borrow_mut::<Call>().scripts.pop();
    let value = script.and_then(|script| v8::Local::new(scope, script).run(scope));
    or_undefined(scope, value)
}

/// With a `stack` it is a failure. The first outcome stands.
#[op2]
fn op_cm_finish(state: &mut OpState, #[string] text: String, is_json: bool, #[string] stack: Option<String>) {
    state.borrow_mut::<Call>().outcome.get_or_insert(match stack {
        Some(stack) => Outcome::Failure { message: text, stack },
        None if is_json => Outcome::Json(text),
        None => Outcome::Text(text),
    });
}

#[op2(fast)]
fn op_cm_log(state: &mut OpState, #[string] line: &str) -> bool {
    state.borrow_mut::<Call>().log(line)
}

#[op2(fast)]
fn op_cm_notice(state: &mut OpState, #[string] text: &str) {
    state.borrow_mut::<Call>().notice(text);
}

#[op2(fast)]
fn op_cm_suspect(#[string] text: String) {
    connection::send(&FromWorker::Suspicion(text), &[]);
}

/// A negative delay means that no timer is left.
#[op2(fast)]
fn op_cm_wake_after(state: &mut OpState, milliseconds: f64) {
    let delay = Duration::try_from_secs_f64(milliseconds / 1000.0).ok();
    state.borrow_mut::<Call>().wake_at = delay.and_then(|delay| Instant::now().checked_add(delay));
}

/// A request with a payload of `text` and then `bytes`, or else a search.
#[op2]
fn op_cm_ask(
    state: &mut OpState,
    is_request: bool,
    #[string] json: String,
    #[string] text: &str,
    #[buffer] bytes: Option<&[u8]>,
) -> u32 {
    let question = if is_request { Question::Request } else { Question::SearchEndpoints };
    state.borrow_mut::<Call>().ask(question, json, &[text.as_bytes(), bytes.unwrap_or_default()])
}

#[op2]
#[string]
fn op_cm_describe(state: &mut OpState, #[string] json: String) -> String {
    let call = state.borrow_mut::<Call>();
    let id = call.ask(Question::Describe, json, &[]);
    call.wait_for(id).json
}

#[op2]
fn op_cm_body_text<'s>(scope: &mut v8::PinScope<'s, '_>, state: &mut OpState) -> v8::Local<'s, v8::String> {
    let body = std::mem::take(&mut state.borrow_mut::<Call>().body);
    v8::String::new_from_utf8(scope, &body, v8::NewStringType::Normal).unwrap_or_else(|| out_of_memory())
}

#[op2]
#[buffer]
fn op_cm_body_bytes(state: &mut OpState) -> Vec<u8> {
    std::mem::take(&mut state.borrow_mut::<Call>().body)
}

/// Whether JSON text may hold an integer beyond 2^53. That takes 16 digits, so only every 16th character is probed.
#[op2(fast)]
fn op_cm_has_long_number(scope: &mut v8::PinScope, text: v8::Local<v8::String>) -> bool {
    fn scan<T: Copy + Into<u32>>(units: &[T]) -> bool {
        let is_digit = |unit: &&T| (48..58).contains(&(**unit).into());
        (0..units.len()).step_by(16).any(|at| {
            let after = units[at..].iter().take(16).take_while(is_digit).count();
            after > 0 && after + units[..at].iter().rev().take(16).take_while(is_digit).count() >= 16
        })
    }
    match v8::ValueView::new(scope, text).data() {
        v8::ValueViewData::OneByte(units) => scan(units),
        v8::ValueViewData::TwoByte(units) => scan(units),
    }
}

fn parse_in_place<'s>(scope: &mut v8::PinScope<'s, '_>, json: Option<&'static [u8]>) -> v8::Local<'s, v8::Value> {
    let text = json.and_then(|json| match json.len() {
        // Copying a short text is cheaper than tracking an external one.
        ..2048 => v8::String::new_from_one_byte(scope, json, v8::NewStringType::Normal),
        _ => v8::String::new_external_onebyte_static(scope, json),
    });
    let value = text.and_then(|text| v8::json::parse(scope, text));
    or_undefined(scope, value)
}

#[op2]
fn op_cm_chunk<'s>(scope: &mut v8::PinScope<'s, '_>, state: &mut OpState, #[smi] id: u32) -> v8::Local<'s, v8::Value> {
    parse_in_place(scope, Some(state.borrow::<Call>().image.text(id)))
}

#[op2]
fn op_cm_chunk_name<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    state: &mut OpState,
    #[smi] id: u32,
) -> v8::Local<'s, v8::Value> {
    parse_in_place(scope, Some(state.borrow::<Call>().image.name(id)))
}

#[op2(fast)]
fn op_cm_chunk_weight(state: &mut OpState, #[smi] id: u32) -> u32 {
    state.borrow::<Call>().image.weight(id)
}

#[op2(fast)]
fn op_cm_chunk_count(state: &mut OpState) -> u32 {
    state.borrow::<Call>().image.chunk_count()
}

#[op2]
fn op_cm_path_item<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    state: &mut OpState,
    #[string] path: &str,
) -> v8::Local<'s, v8::Value> {
    parse_in_place(scope, state.borrow::<Call>().image.path_item(path))
}
