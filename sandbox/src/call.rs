//! What Rust keeps of the call that is running: its questions to the gate, its timer, its logs and its outcome.

use std::{cell::RefCell, collections::VecDeque, rc::Rc, time::Instant};

use codemode_protocol::{
    Ending, FromWorker, MAX_IN_FLIGHT, Question, REQUESTS_PAST_LIMIT, Setup, ToWorker,
    budget::{estimate_tokens, fit_text, log_share},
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
    /// The frames of questions that wait for their turn.
    unsent: VecDeque<Vec<u8>>,
    max_unsent: usize,
    in_flight: usize,
    /// Answers that the script has yet to see.
    arrived: VecDeque<Answer>,
    log_budget: usize,
    log_tokens: usize,
    dropped_logs: usize,
    notices: Vec<String>,
}

fn receive(inbox: &mut Inbox) -> Answer {
    let (ToWorker::Answer { id, json }, body) = inbox.receive() else { connection::exit() };
    Answer { id, json, body }
}

impl Call {
    pub fn new(image: Image<'static>, inbox: Rc<RefCell<Inbox>>, setup: &Setup) -> Self {
        Self {
            image,
            scripts: Vec::new(),
            body: Vec::new(),
            wake_at: None,
            outcome: None,
            inbox,
            asked: 0,
            unsent: VecDeque::new(),
            max_unsent: (setup.max_requests + REQUESTS_PAST_LIMIT) as usize,
            in_flight: 0,
            arrived: VecDeque::new(),
            log_budget: log_share(setup.max_tokens as usize),
            log_tokens: 0,
            dropped_logs: 0,
            notices: Vec::new(),
        }
    }

    /// The question leaves when the script next waits, together with any others.
    pub fn ask(&mut self, question: Question, json: String, payload: &[&[u8]]) -> u32 {
        if self.unsent.len() > self.max_unsent {
            connection::end(Ending::Flood);
        }
        let mut frame = Vec::new();
        self.asked += 1;
        connection::append_frame(&mut frame, &FromWorker::Ask { id: self.asked, question, json }, payload);
        self.unsent.push_back(frame);
        self.asked
    }

    fn flush(&mut self) {
        let count = self.unsent.len().min(MAX_IN_FLIGHT - self.in_flight);
        let frames = self.unsent.drain(..count).reduce(|mut all, frame| {
            all.extend(frame);
            all
        });
        self.in_flight += count;
        self.inbox.borrow_mut().send_while_receiving(&frames.unwrap_or_default(), |inbox| {
            self.in_flight -= 1;
            self.arrived.push_back(receive(inbox));
        });
    }

    fn receive_one(&mut self) {
        self.in_flight -= 1;
        self.arrived.push_back(receive(&mut self.inbox.borrow_mut()));
    }

    /// Blocks until the gate answers question `id`.
    pub fn wait_for(&mut self, id: u32) -> Answer {
        loop {
            self.flush();
            match self.arrived.iter().position(|answer| answer.id == id).and_then(|at| self.arrived.remove(at)) {
                Some(answer) => return answer,
                None if self.in_flight > 0 => self.receive_one(),
                None => {}
            }
        }
    }

    /// Blocks until there is something for the script to react to.
    pub fn wait(&mut self) -> Wakening {
        self.flush();
        if self.arrived.is_empty() {
            match self.wake_at {
                None if self.in_flight == 0 => return Wakening::Never,
                Some(deadline) if !self.inbox.borrow().wait_until(deadline) => self.wake_at = None,
                _ => self.receive_one(),
            }
        }
        self.arrived.pop_front().map_or(Wakening::Timer, Wakening::Answer)
    }

    /// A script that has returned may have asked for writes that it did not wait for.
    pub fn send_the_rest(&mut self) {
        while !self.unsent.is_empty() {
            if self.in_flight == MAX_IN_FLIGHT {
                self.receive_one();
            }
            self.flush();
            self.arrived.clear();
        }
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
