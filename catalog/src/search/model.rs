//! The local sentence-embedding model: a BERT encoder in ONNX form, with mean pooling.

use std::{path::Path, sync::Arc};

use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use rten_text::{
    models::{Model as _, WordPiece},
    normalizers::{self, Normalizer},
    pre_tokenizers::{self, PreTokenizer},
};

use super::Vector;

pub const MODEL_FILE: &str = "model_quantized.onnx";
pub const TOKENIZER_FILE: &str = "tokenizer.json";
const MAX_TOKENS: usize = 128;

#[derive(Debug, thiserror::Error)]
#[error("the search model failed: {0}")]
pub struct ModelError(String);

fn failed(error: impl std::fmt::Display) -> ModelError {
    ModelError(error.to_string())
}

pub struct Model {
    encoder: rten::Model,
    /// The library's whole tokenizer cannot be shared between threads, so its three steps are called here.
    vocabulary: WordPiece,
}

#[derive(serde::Deserialize)]
struct TokenizerFile {
    model: Vocabulary,
}

#[derive(serde::Deserialize)]
struct Vocabulary {
    vocab: std::collections::HashMap<String, u32>,
}

thread_local! {
    /// One helper for each calling thread, which inherits its priority: indexing must not hold up a query.
    static HELPER: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self, ModelError> {
        let tokenizer = std::fs::read(folder.join(TOKENIZER_FILE)).map_err(failed)?;
        let tokenizer: TokenizerFile = serde_json::from_slice(&tokenizer).map_err(failed)?;
        let encoder =
            ModelOptions::with_all_ops().prepack_weights(true).load_file(folder.join(MODEL_FILE)).map_err(failed)?;
        Ok(Self { encoder, vocabulary: WordPiece::from_vocab(tokenizer.model.vocab, Default::default()) })
    }

    fn tokenize(&self, text: &str) -> Result<Vec<i32>, ModelError> {
        let normalizer = normalizers::Bert::new(normalizers::BertOptions { lowercase: true, strip_accents: true });
        let (text, _) = normalizer.normalize(&text[..text.floor_char_boundary(MAX_TOKENS * 8)]).map_err(failed)?;
        let mut tokens = Vec::from_iter(self.vocabulary.get_token_id("[CLS]"));
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(failed)? {
            tokens.extend(self.vocabulary.encode(word).map_err(failed)?);
        }
        tokens.truncate(MAX_TOKENS - 1);
        Ok(tokens.into_iter().chain(self.vocabulary.get_token_id("[SEP]")).map(|token| token as i32).collect())
    }

    pub fn embed(&self, text: &str) -> Result<Vector, ModelError> {
        let tokens = self.tokenize(text)?;
        let count = tokens.len();
        let mut inputs = Vec::new();
        for (name, data) in
            [("input_ids", tokens), ("attention_mask", vec![1; count]), ("token_type_ids", vec![0; count])]
        {
            let tensor = Value::from_shape([1, count], data).map_err(failed)?;
            inputs.push((self.encoder.node_id(name).map_err(failed)?, tensor.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(HELPER.with(Arc::clone)));
        let [states] = self.encoder.run_n(inputs, [self.encoder.output_ids()[0]], Some(options)).map_err(failed)?;
        let ([_, _, width], states) = states.into_shape_vec::<f32, 3>().map_err(failed)?;
        let mut sum = vec![0.0; width];
        for state in states.chunks(width) {
            sum.iter_mut().zip(state).for_each(|(total, component)| *total += component);
        }
        Ok(Vector::new(&sum))
    }
}
