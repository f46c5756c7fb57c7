//! The conversation with a worker for one call.

use std::{
    io,
    pin::pin,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use codemode_protocol::{
    Ending, FromWorker, MAX_IN_FLIGHT, Question, REQUESTS_PAST_LIMIT, ToWorker, Tool, budget::MAX_BYTES_PER_TOKEN,
    frame::FrameError,
};
use futures::{StreamExt, stream::FuturesUnordered};
use tokio::{io::AsyncWriteExt, sync::Mutex};

use super::{Call, Failure};
use crate::workers::{Frame, Owner, Worker, read_frame, write_frame};

const MAX_ATTEMPTS: usize = 5;
/// `js/call.js` allows 64 K characters.
const MAX_QUESTION_BYTES: usize = 3 << 16;

struct Finished {
    result: Result<String, Failure>,
    /// No frame to the worker was cut short.
    is_in_order: bool,
}

impl Call<'_> {
    pub(super) async fn run_script(&self, code: &str) -> Result<String, Failure> {
        let owner = Owner { tool: self.invocation.tool, caller: self.invocation.caller.id.clone() };
        for _ in 0..MAX_ATTEMPTS {
            let lease = self.gate.pool.lease(&self.serving.api, owner.clone());
            let mut lease = lease.map_err(|error| Failure::Unready(error.to_string()))?;
            if let Some(finished) = self.converse(lease.worker(), code).await? {
                if finished.is_in_order {
                    lease.give_back();
                }
                return finished.result;
            }
            // The whole sandbox may be restarting.
            tokio::time::sleep(Duration::from_millis(20)).await;
            self.gate.serving().await.map_err(|problem| Failure::Unready(problem.message))?;
        }
        Err(Failure::Unready("No worker could be started. The sandbox's log may say why.".to_owned()))
    }

    /// `None` if the worker died before it read the code, so that nothing has run.
    async fn converse(&self, worker: &mut Worker, code: &str) -> Result<Option<Finished>, Failure> {
        let (limits, tool) = (&self.gate.spec.limits, self.invocation.tool);
        let started = async {
            worker.writer.write_all(&std::mem::take(&mut worker.unsent)).await?;
            write_frame(&mut worker.writer, &ToWorker::Run(tool), code.as_bytes()).await
        };
        if started.await.is_err() {
            return Ok(None);
        }

        let (writer, open_writes) = (&Mutex::new(&mut worker.writer), &AtomicUsize::new(0));
        let next_frame = |reader| async move {
            let reader: &mut tokio::io::BufReader<_> = reader;
            Some((read_frame(reader, &self.incoming).await, reader))
        };
        let mut frames = pin!(futures::stream::unfold(&mut worker.reader, next_frame));
        let (mut answers, mut has_spoken) = (FuturesUnordered::new(), false);
        let (failed, notices, body) = loop {
            let frame = tokio::select! {
                biased;
                Some(_) = answers.next() => continue,
                Some(frame) = frames.next(), if answers.len() <= MAX_IN_FLIGHT => frame,
            };
            if !std::mem::replace(&mut has_spoken, true) {
                // Closing a socket with unread data resets it, which shows after the supervisor's last word.
                let was_killed =
                    matches!(frame, Ok(Frame { message: FromWorker::Ended(Ending::Signal(_) | Ending::Evicted), .. }));
                let after = if was_killed { frames.next().await } else { None };
                if after
                    .as_ref()
                    .unwrap_or(&frame)
                    .as_ref()
                    .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionReset)
                {
                    return Ok(None);
                }
            }
            let Frame { message, body, room } = frame.map_err(|error| self.lost(error))?;
            match message {
                FromWorker::Ask { question: Question::Request, .. } if tool == Tool::Search => {
                    return Err(Failure::Protocol);
                }
                FromWorker::Ask { json, .. } if json.len() > MAX_QUESTION_BYTES => return Err(Failure::Protocol),
                FromWorker::Ask { id, question, json } => {
                    if self.ledger().requests > limits.max_requests + REQUESTS_PAST_LIMIT {
                        return Err(Failure::Requests(limits.max_requests));
                    }
                    answers.push(async move {
                        let answer = self.answer(question, &json, body, open_writes).await;
                        drop(room);
                        if !self.ledger().is_closed {
                            // If the worker is gone, reading says why.
                            let _ = write_frame(
                                &mut **writer.lock().await,
                                &ToWorker::Answer { id, json: answer.json },
                                &answer.body,
                            )
                            .await;
                        }
                        drop(answer.room);
                    });
                }
                FromWorker::Log(line) if self.ledger().log(&line, limits.max_response_tokens as usize) => {}
                FromWorker::Suspicion(text) if text.len() < 500 => self.ledger().suspicion = Some(text),
                FromWorker::Done { failed, notices } => break (failed, notices, body),
                FromWorker::Ended(Ending::OutOfMemory) => return Err(Failure::Memory(limits.memory_mb)),
                FromWorker::Ended(Ending::Flood) => return Err(Failure::Requests(limits.max_requests)),
                FromWorker::Ended(Ending::TooDeep) => return Err(Failure::Nesting),
                FromWorker::Ended(Ending::Evicted) => return Err(Failure::Evicted),
                FromWorker::Ended(Ending::Signal(signal)) => return Err(Failure::Crashed(format!("signal {signal}"))),
                FromWorker::Log(_) | FromWorker::Suspicion(_) => return Err(Failure::Protocol),
            }
        };

        let fits = body.len() <= limits.max_response_tokens as usize * MAX_BYTES_PER_TOKEN;
        let text = String::from_utf8(body.into()).ok().filter(|_| fits).ok_or(Failure::Protocol)?;
        let is_in_order = writer.try_lock().is_ok();
        notices.into_iter().for_each(|notice| self.ledger().notice(notice));
        if !answers.is_empty() && !failed {
            self.ledger().notice(format!("The script returned with {} requests unanswered, and nothing that follows them has run. Await every request.", answers.len()));
        }
        // Writes that the script asked for go through, unless it failed; those that have left are seen to their end.
        (self.ledger().is_closed, self.ledger().is_abandoned) = (true, failed);
        while open_writes.load(Relaxed) > 0 && answers.next().await.is_some() {}
        Ok(Some(Finished { result: if failed { Err(Failure::Script(text)) } else { Ok(text) }, is_in_order }))
    }

    fn lost(&self, error: io::Error) -> Failure {
        match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(FrameError::BodyTooLarge) => Failure::BodySize(self.gate.spec.limits.max_body_mb),
            Some(_) => Failure::Protocol,
            None => Failure::Crashed("its connection closed".to_owned()),
        }
    }
}
