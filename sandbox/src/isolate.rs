//! One call in one isolate: the event loop between `js/call.js` and the gate.

use std::{cell::RefCell, collections::HashMap, num::NonZeroI32, rc::Rc, sync::Arc};

use anyhow::Result;
use codemode_protocol::{
    FromWorker, Setup, Tool,
    budget::{fit_json, fit_text},
    image::Image,
};
use deno_core::{
    JsRuntime, OpState, RuntimeOptions,
    v8::{
        self,
        script_compiler::{self, CompileOptions, NoCacheReason, Source},
    },
};
use serde_json::value::RawValue;

use crate::{
    call::{Call, Outcome, Wakening},
    connection::{self, Inbox},
    fatal,
    memory::{self, Buffers},
    ops,
    script::Script,
    snapshot,
};

const MAX_UNHANDLED: usize = 16;
const NO_IMPORTS: &str = "import() is not available: there are no modules here. Use the globals.";

pub struct Factory {
    snapshot: &'static [u8],
}

impl Factory {
    pub fn start() -> Result<Self> {
        let factory = Self { snapshot: snapshot::make()? };
        snapshot::start_v8();
        // V8 drops its shared read-only heap with the last isolate. This one never runs a script and keeps it.
        std::mem::forget(factory.runtime(memory::limited_to(64).0));
        Ok(factory)
    }

    fn runtime(&self, parameters: v8::CreateParams) -> JsRuntime {
        JsRuntime::new(RuntimeOptions {
            extensions: vec![ops::codemode::init()],
            startup_snapshot: Some(self.snapshot),
            skip_op_registration: true,
            create_params: Some(parameters),
            ..RuntimeOptions::default()
        })
    }

    /// `tool` is the one that this worker serves, once that is known.
    pub fn make<'s>(
        &self,
        setup: &'s Setup,
        image: Image<'static>,
        inbox: Rc<RefCell<Inbox>>,
        tool: Option<Tool>,
    ) -> Isolate<'s> {
        let (mut parameters, buffers) = memory::limited_to(setup.memory_mb);
        if tool == Some(Tool::Search) {
            // What a search parses stays alive, so collecting a small young generation would only copy it.
            let most = parameters.max_young_generation_size_in_bytes();
            parameters = parameters.set_initial_young_generation_size_in_bytes(most / 2);
        }
        let mut runtime = self.runtime(parameters);
        let isolate = runtime.v8_isolate();
        memory::end_when_exhausted(isolate);
        isolate.set_host_import_module_dynamically_callback(|scope, _, _, _, _| refuse_import(scope));
        isolate.set_host_import_module_with_phase_dynamically_callback(|scope, _, _, _, _, _| refuse_import(scope));
        isolate.set_promise_reject_callback(track_rejection);
        isolate.set_slot(Unhandled::default());
        let state = runtime.op_state();
        state.borrow_mut().put(Call::new(image, inbox, setup));
        let dispatch = {
            deno_core::scope!(scope, runtime);
            let global = scope.get_current_context().global(scope);
            let prepare =
                global.get(scope, text(scope, "__prepare")).expect("boot.js defines it").cast::<v8::Function>();
            let arguments =
                [text(scope, &setup.catalog_global), text(scope, &setup.globals), number(scope, image.allowance)];
            let dispatch = prepare.call(scope, global.into(), &arguments).expect("the gate has checked the setup");
            v8::Global::new(scope, dispatch.cast::<v8::Function>())
        };
        Isolate { dispatch, state, runtime, buffers, setup }
    }
}

fn refuse_import<'s>(scope: &mut v8::PinScope<'s, '_>) -> Option<v8::Local<'s, v8::Promise>> {
    let resolver = v8::PromiseResolver::new(scope)?;
    resolver.reject(scope, v8::Exception::type_error(scope, v8::String::new(scope, NO_IMPORTS)?));
    Some(resolver.get_promise(scope))
}

/// Rejections that nothing has handled so far, by their promise's hash.
#[derive(Default)]
struct Unhandled(HashMap<NonZeroI32, String>);

extern "C" fn track_rejection(message: v8::PromiseRejectMessage) {
    v8::callback_scope!(unsafe scope, &message);
    v8::scope!(let scope, scope);
    let (promise, event) = (message.get_promise().get_identity_hash(), message.get_event());
    let reason = message.get_value().filter(|_| event == v8::PromiseRejectEvent::PromiseRejectWithNoHandler);
    let reason =
        reason.map(|reason| v8::Exception::create_message(scope, reason).get(scope).to_rust_string_lossy(scope));
    let Some(Unhandled(unhandled)) = scope.get_slot_mut() else { return };
    match reason {
        Some(reason) if unhandled.len() < MAX_UNHANDLED => drop(unhandled.insert(promise, reason)),
        None if event == v8::PromiseRejectEvent::PromiseHandlerAddedAfterReject => drop(unhandled.remove(&promise)),
        _ => {}
    }
}

pub struct Isolate<'s> {
    // Fields drop in order, and handles must go before their isolate.
    dispatch: v8::Global<v8::Function>,
    state: Rc<RefCell<OpState>>,
    runtime: JsRuntime,
    buffers: Arc<Buffers>,
    setup: &'s Setup,
}

/// The first argument of `dispatch` in `js/call.js`.
#[derive(Clone, Copy)]
enum Event {
    Start,
    Answer,
    Timer,
    /// Nothing is pending any more.
    Idle,
}

impl Isolate<'_> {
    pub fn run(&mut self, tool: Tool, code: &str) {
        let outcome = match fatal::parsing(|| Script::prepare(code)) {
            Ok(script) => match self.drive(tool, &script) {
                Outcome::Failure { message, stack } => Outcome::failure(message + &script.locate(&stack)),
                outcome => outcome,
            },
            Err(message) => Outcome::failure(message),
        };
        self.report(&outcome);
    }

    fn drive(&mut self, tool: Tool, script: &Script) -> Outcome {
        deno_core::scope!(scope, self.runtime);
        let dispatch = v8::Local::new(scope, &self.dispatch);
        let send = |scope: &mut v8::PinScope, event: Event, id: u32, detail: &str| {
            v8::tc_scope!(let scope, scope);
            let event = number(scope, event as u32);
            dispatch.call(scope, event, &[event, number(scope, id), text(scope, detail)]);
            scope.perform_microtask_checkpoint();
        };
        let compiled = [("prelude", self.setup.prelude.as_str(), 0), (Script::NAME, script.text(), -1)];
        let [prelude, main] = match compiled.map(|(name, source, line)| compile(scope, name, source, line)) {
            [Ok(prelude), Ok(main)] => [prelude, main],
            [Err(failure), _] | [_, Err(failure)] => return failure,
        };
        let [prelude, main] = [prelude, main].map(|script| v8::Global::new(scope, script));
        self.state.borrow_mut().borrow_mut::<Call>().scripts = vec![main, prelude];
        send(scope, Event::Start, 0, tool.name());
        let mut was_idle = false;
        loop {
            v8::scope!(let scope, scope);
            let mut state = self.state.borrow_mut();
            let call = state.borrow_mut::<Call>();
            if let Some(outcome) = call.outcome.take() {
                if !matches!(outcome, Outcome::Failure { .. }) {
                    call.send_the_rest();
                    let unhandled = scope.get_slot::<Unhandled>().and_then(|unhandled| unhandled.0.values().next());
                    unhandled.inspect(|reason| {
                        call.notice(&format!("A promise that the script did not await failed. {reason}"))
                    });
                }
                return outcome;
            }
            let (event, id, json) = match call.wait() {
                Wakening::Never if std::mem::replace(&mut was_idle, true) => {
                    return Outcome::failure("The script cannot finish.".to_owned());
                }
                Wakening::Never => (Event::Idle, 0, String::new()),
                Wakening::Timer => (Event::Timer, 0, String::new()),
                Wakening::Answer(answer) => {
                    call.body = answer.body;
                    (Event::Answer, answer.id, answer.json)
                }
            };
            drop(state);
            send(scope, event, id, &json);
        }
    }

    fn report(&self, outcome: &Outcome) {
        let mut state = self.state.borrow_mut();
        let call = state.borrow_mut::<Call>();
        let (mut notices, taken) = call.take_notices();
        let budget = (self.setup.max_tokens as usize).saturating_sub(taken);
        let (whole, kept) = match outcome {
            Outcome::Json(json) => (json, fit_json(json, budget)),
            // Scripts often stringify their result themselves.
            Outcome::Text(text)
                if text.len() > budget
                    && text.starts_with(['{', '['])
                    && serde_json::from_str::<&RawValue>(text).is_ok() =>
            {
                (text, fit_json(text, budget))
            }
            Outcome::Text(text) => (text, fit_text(text, budget)),
            // The gate adds the list of writes.
            Outcome::Failure { message, .. } => (message, fit_text(message, budget / 2)),
        };
        let failed = matches!(outcome, Outcome::Failure { .. });
        if failed && self.buffers.was_exhausted() {
            notices.push(format!("Buffers may take {} MB in all (limits.memoryMb).", self.setup.memory_mb));
        }
        if !failed && kept != *whole {
            notices.push(format!(
                "The result was cut to {} tokens (limits.maxResponseTokens). Return less.",
                self.setup.max_tokens
            ));
        }
        connection::send(&FromWorker::Done { failed, notices }, kept.as_bytes());
    }
}

fn compile<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    name: &str,
    source: &str,
    line: i32,
) -> Result<v8::Local<'s, v8::Script>, Outcome> {
    v8::tc_scope!(let scope, scope);
    let origin = ops::origin(scope, name, line);
    let mut source = Source::new(text(scope, source).cast(), Some(&origin));
    // A script runs nearly all of its functions, so one pass is cheaper than two.
    script_compiler::compile(scope, &mut source, CompileOptions::EagerCompile, NoCacheReason::NoReason).ok_or_else(
        || {
            let Some(error) = scope.message() else { return Outcome::failure("SyntaxError".to_owned()) };
            Outcome::Failure {
                message: error.get(scope).to_rust_string_lossy(scope).replacen("Uncaught ", "", 1),
                stack: format!(
                    "at {name}:{}:{}",
                    error.get_line_number(scope).unwrap_or(1),
                    error.get_start_column() + 1
                ),
            }
        },
    )
}

fn text<'s>(scope: &v8::PinScope<'s, '_>, text: &str) -> v8::Local<'s, v8::Value> {
    v8::String::new(scope, text).unwrap_or_else(|| fatal::out_of_memory()).into()
}

fn number<'s>(scope: &v8::PinScope<'s, '_>, number: u32) -> v8::Local<'s, v8::Value> {
    v8::Integer::new_from_unsigned(scope, number).into()
}
