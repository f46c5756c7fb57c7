//! What Rust keeps of the call that is running: its questions to the gate, its timer, its logs and its outcome.

use std::{cell::RefCell, collections::VecDeque, rc::Rc, time::Instant};

use codemode_protocol::{
    FromWorker, Question, ToWorker,
    budget::{estimate_tokens, fit_text},
    image::Image,
};
use deno_core::v8;

use crate::connection::{self, Inbox};

const MAX_NOTICES: usize = 4;
/// For the notices that come after the budget is divided.
const RESERVED_TOKENS: usize = 60;

pub enum Outcome {
    Text(String),
    Json(String),
    Failure { message: String, stack: String },
}

impl Outcome {
    pub fn failure(message: String) -> Self {
        Self::Failure { message, stack: String::new() }
    }
}

pub struct Answer {
    pub id: u32,
    pub json: String,
    pub body: Vec<u8>,
}

pub enum Wakening {
    Answer(Answer),
    Timer,
    /// Nothing is pending, so nothing will ever happen.
    Never,
}

pub struct Call {
    pub image: Image<'static>,
    /// Compiled and yet to run, the last first.
    pub scripts: Vec<v8::Global<v8::Script>>,
    /// Of the answer that is being delivered.
    pub body: Vec<u8>,
    pub wake_at: Option<Instant>,
    pub outcome: Option<Outcome>,
    inbox: Rc<RefCell<Inbox>>,
    asked: u32,
    unanswered: u32,
    /// Answers that came while the script waited for another.
    early: VecDeque<Answer>,
    log_budget: usize,
    log_tokens: usize,
    dropped_logs: usize,
    notices: Vec<String>,
}

impl Call {
    pub fn new(image: Image<'static>, inbox: Rc<RefCell<Inbox>>, log_budget: usize) -> Self {
        Self {
            image,
            scripts: Vec::new(),
            body: Vec::new(),
            wake_at: None,
            outcome: None,
            inbox,
            asked: 0,
            unanswered: 0,
            early: VecDeque::new(),
            log_budget,
            log_tokens: 0,
            dropped_logs: 0,
            notices: Vec::new(),
        }
    }

    pub fn ask(&mut self, question: Question, json: String, payload: &[&[u8]]) -> u32 {
        self.asked += 1;
        self.unanswered += 1;
        connection::send(&FromWorker::Ask { id: self.asked, question, json }, payload);
        self.asked
    }

    /// Blocks until the gate answers question `id`.
    pub fn wait_for(&mut self, id: u32) -> Answer {
        loop {
            match self.receive() {
                answer if answer.id == id => return answer,
                answer => self.early.push_back(answer),
            }
        }
    }

    /// Blocks until there is something for the script to react to.
    pub fn wait(&mut self) -> Wakening {
        if let Some(answer) = self.early.pop_front() {
            return Wakening::Answer(answer);
        }
        match self.wake_at {
            None if self.unanswered == 0 => Wakening::Never,
            Some(deadline) if !self.inbox.borrow().wait_until(deadline) => {
                self.wake_at = None;
                Wakening::Timer
            }
            _ => Wakening::Answer(self.receive()),
        }
    }

    fn receive(&mut self) -> Answer {
        let (ToWorker::Answer { id, json }, body) = self.inbox.borrow_mut().receive() else { connection::exit() };
        self.unanswered -= 1;
        Answer { id, json, body }
    }

    /// Returns whether there is room for more.
    pub fn log(&mut self, line: &str) -> bool {
        if self.log_tokens >= self.log_budget {
            self.dropped_logs += 1;
            return false;
        }
        let line = fit_text(line, self.log_budget - self.log_tokens).into_owned();
        self.log_tokens += estimate_tokens(&line) + 1;
        connection::send(&FromWorker::Log(line), &[]);
        true
    }

    pub fn notice(&mut self, text: &str) {
        let text = fit_text(text, self.log_budget.min(120)).into_owned();
        if self.notices.len() < MAX_NOTICES && !self.notices.contains(&text) {
            self.notices.push(text);
        }
    }

    /// The notices, and the tokens that they and the logs take from the result.
    pub fn take_notices(&mut self) -> (Vec<String>, usize) {
        let mut notices = std::mem::take(&mut self.notices);
        if self.dropped_logs > 0 {
            notices.push(format!("… {} more log lines (limits.maxResponseTokens)", self.dropped_logs));
        }
        let tokens = notices.iter().map(|notice| estimate_tokens(notice)).sum::<usize>();
        (notices, tokens + self.log_tokens + RESERVED_TOKENS)
    }
}
