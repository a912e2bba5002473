//! Trains a small transformer to guess the next character of a text, and lets it write.
//!
//! `cargo run --release --example tiny_gpt FILE [REVISIONS] [--gpu]`

mod place;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use itertools::Itertools;
use little_tensor::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: tiny_gpt FILE [REVISIONS] [--gpu]
  FILE is any text. REVISIONS is a whole number from 1; more of them give better writing.";
const WIDTH: usize = 64;
const HEADS: usize = 4;
const HEAD_WIDTH: usize = WIDTH / HEADS;
const LAYERS: usize = 2;
const CONTEXT: usize = 32;
const BATCH: usize = 32;
const REVS: usize = 4000;
const SAMPLE_LEN: usize = 600;
/// Below 1, the likelier characters are favoured.
const TEMPERATURE: f64 = 0.7;
/// The usual run sees about this many characters.
const MOST_BYTES: u64 = 4 << 20;
const MOST_LETTERS: usize = 1000;

/// One head on one text. Each row is a place's query, key and value, and each place looks only at those up to it.
fn attend(rows: &Tensor) -> Tensor {
    let [queries, keys, values] = [0, 1, 2].map(|k| rows.slice((.., k * HEAD_WIDTH..(k + 1) * HEAD_WIDTH)));
    let is_past = Tensor::from_fn([rows.tlen(); 2], |at| i64::from(at[1] <= at[0]));
    let affinities = queries.matmul(&keys.t()) * (HEAD_WIDTH as f64).powf(-0.5);
    select(is_past, affinities, f64::NEG_INFINITY).softmax().matmul(&values)
}

/// All heads on one text, with their results side by side.
fn attend_with_heads(rows: &Tensor) -> Tensor {
    let heads = rows.reshape([rows.tlen(), HEADS, 3 * HEAD_WIDTH]).transpose(0, 1);
    ext1(attend, 2)(&heads).transpose(0, 1).reshape([rows.tlen(), WIDTH])
}

/// Small weights leave each residual block near the identity at first.
fn projection(inputs: usize, outputs: usize) -> Block {
    Block::new(linear, [Parameter::normal([outputs, inputs], 0.04), Parameter::new([outputs])])
}

fn layer() -> Block {
    let sandwich = |wide, f: Block, narrow| {
        residual_block(stack_blocks([
            layer_norm_block(WIDTH),
            projection(WIDTH, wide),
            f,
            projection(narrow, WIDTH),
        ]))
    };
    stack_blocks([
        sandwich(3 * WIDTH, activation_block(ext1(attend_with_heads, 2)), WIDTH),
        sandwich(4 * WIDTH, activation_block(rectify), 4 * WIDTH),
    ])
}

/// From `context` letter numbers to a score, at each place, for each letter that might come next.
fn transformer(letters: usize, context: usize) -> Block {
    let embedding = Block::new(
        |text, theta| theta[0].trefs(text) + &theta[1],
        [letters, context].map(|rows| Parameter::normal([rows, WIDTH], 0.1)),
    );
    let layers = stack_blocks((0..LAYERS).map(|_| layer()));
    stack_blocks([embedding, layers, layer_norm_block(WIDTH), projection(WIDTH, letters)])
}

/// The alphabet, commonest first, and the text as places in it. The rarest of a large alphabet share one place.
fn encode(text: &str) -> (Vec<char>, Tensor) {
    let by_count =
        text.chars().counts().into_iter().sorted_by_key(|&(letter, count)| (Reverse(count), letter));
    let mut alphabet = by_count.map(|(letter, _)| letter).collect_vec();
    if alphabet.len() > MOST_LETTERS {
        alphabet.splice(MOST_LETTERS - 1.., [char::REPLACEMENT_CHARACTER]);
    }
    let places: HashMap<char, i64> = alphabet.iter().copied().zip(0..).collect();
    let numbers = text.chars().map(|letter| places.get(&letter).copied().unwrap_or(MOST_LETTERS as i64 - 1));
    (alphabet, Tensor::from(numbers.collect_vec()).cast(DType::I64))
}

/// The mean surprise, in nats, at each next letter in a batch of passages from `text`.
fn surprise(net: &Block, context: usize, text: &Tensor) -> impl Fn(&[Tensor], &Key) -> Tensor + use<> {
    let (target, text) = (net.target(), text.clone());
    let offsets = Tensor::arange(0, context as i64 + 1, 1).cast(DType::I64);
    move |theta, key| {
        let passages = text.trefs(key.integers(0..text.tlen() - context, [BATCH, 1]) + &offsets);
        let scores = target(&passages.slice((.., ..context)), theta);
        let next = Tensor::one_hot_as(passages.slice((.., 1..)), scores.shape()[2], DType::F32);
        scores.softmax_cross_entropy(&next).mean(..)
    }
}

/// Goes on from `prompt`, which fills the context, a letter at a time.
fn sample(model: impl Fn(&Tensor) -> Tensor, prompt: &Tensor, key: &Key) -> Vec<i64> {
    let last_scores = compile1(|text| model(text).tref(-1));
    let mut letters = prompt.to_vec::<i64>();
    for place in 0..SAMPLE_LEN {
        let scores = last_scores(&Tensor::from(letters[place..].to_vec()).cast(DType::I64));
        // With Gumbel noise added, each score is the largest as often as its softmax says.
        let noise = -(-key.at(place).uniform(scores.shape()).log()).log();
        letters.push(argmax(&(scores / TEMPERATURE + noise.cast(DType::F32))).item() as i64);
    }
    letters
}

/// Trains on all but the last tenth of `text`, reports on that, and gives a sample.
fn imitate(text: &str, revs: Option<usize>, place: impl Fn(&Tensor) -> Tensor) -> Result<String> {
    let (alphabet, text) = encode(text);
    let (len, key) = (text.tlen(), Key::new(1));
    if alphabet.len() < 2 {
        return Err("there is nothing to learn from a text with fewer than two different characters".into());
    }
    let context = CONTEXT.min(len.div_ceil(4));
    let held_out = if len / 10 > context { len / 10 } else { 0 };
    let (training, test) = (text.slice(..len - held_out), text.slice(len - held_out..));
    // After some twenty passes, the network only learns a text by heart.
    let revs = revs.unwrap_or((20 * len / (BATCH * context)).clamp(200, REVS));

    let net = transformer(alphabet.len(), context);
    let start = cast_theta(&init_theta(net.shapes(), &key.at(0)), DType::F32).map_leaves(place);
    let size: usize = start.iter().map(Tensor::size).sum();
    println!(
        "training {size} parameters on {} characters of {} kinds, for {revs} revisions",
        training.tlen(),
        alphabet.len()
    );
    let alpha = warmup_schedule(revs.div_ceil(20), cosine_schedule(0.006, revs));
    let adam = adamw_gradient_descent(alpha, 0.9, 0.99, 0.1).compiled();
    let revisions = adam.revisions_keyed(surprise(&net, context, &training), &start, &key.at(1));
    let end = revisions.with_progress(revs).try_run()?;

    let bits = |text: &Tensor| {
        let obj = surprise(&net, context, text);
        let batches = (0..20).map(|k| obj(end.theta(), &key.at(2).at(k)).item());
        batches.sum::<f64>() / 20.0 / 2f64.ln()
    };
    let counts = text.to_vec::<i64>().into_iter().counts().into_values();
    let entropy: f64 = counts.map(|count| count as f64 / len as f64).map(|share| -share * share.log2()).sum();
    println!(
        "bits a character: {entropy:.2} by frequency alone, {:.2} on the training text",
        bits(&training)
    );
    match held_out {
        0 => println!("the text is too short to hold any out, so expect it back by heart"),
        _ => println!("bits a character on the held-out tenth: {:.2}", bits(&test)),
    }
    let letters = sample(model(net.target(), end.theta()), &text.slice(..context), &key.at(3));
    Ok(letters.into_iter().map(|letter| alphabet[letter as usize]).collect())
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {}: {error}\n{USAGE}", path.display()))?;
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    if bytes.len() as u64 == MOST_BYTES {
        println!("reading only the first {} MiB", MOST_BYTES >> 20);
    } else if has_errors {
        println!("some bytes are not UTF-8, and are read as {}", char::REPLACEMENT_CHARACTER);
    }
    Ok(text.into_owned())
}

fn run() -> Result<()> {
    let (args, place) = place::arguments()?;
    let revs = args.get(1).and_then(|revs| revs.to_str()?.parse().ok()).filter(|&revs| revs > 0);
    let (([file], None) | ([file, _], Some(_))) = (&args[..], revs) else {
        return Err(format!("needs a file, and perhaps a number of revisions\n{USAGE}").into());
    };
    let sample = imitate(&read(Path::new(file))?, revs, place)?;
    // A terminal would obey the text's control characters.
    println!("\n{}", sample.replace(|c: char| c.is_control() && c != '\n' && c != '\t', ""));
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("tiny_gpt: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn no_place_sees_a_later_one() {
    let net = transformer(5, 4);
    let model = model(net.target(), &init_theta(net.shapes(), &Key::new(1)));
    let scores = model(&tensor![[1, 2, 3, 4], [1, 2, 0, 4]].cast(DType::I64));
    assert_close!(scores.slice((0, ..2)), scores.slice((1, ..2)));
    assert_ne!(scores.slice((0, 3)), scores.slice((1, 3)));
}

#[test]
fn a_short_text_comes_back_by_heart() -> Result<()> {
    assert!(imitate("äb語äb語äb語", Some(100), Tensor::clone)?.starts_with(&"äb語".repeat(8)));
    assert!(imitate("", None, Tensor::clone).is_err());
    Ok(())
}
