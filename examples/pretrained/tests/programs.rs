//! The three programs, on tiny models that the tests make.

use std::fs;
use std::path::Path;
use std::process::Command;

use image::{Rgb, RgbImage};
use little_tensor::io;
use little_tensor::prelude::*;
use pretrained::folder::Folder;
use pretrained::gpt2::Gpt2;
use pretrained::language::{Cache, LanguageModel, reader};
use pretrained::llama::Llama;
use pretrained::resnet::ResNet;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

const GENERATE: &str = env!("CARGO_BIN_EXE_generate");
const CLASSIFY: &str = env!("CARGO_BIN_EXE_classify");
const FINE_TUNE: &str = env!("CARGO_BIN_EXE_fine_tune");

/// What a program prints, or its error.
fn run(program: &str, folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(program).arg(folder).args(arguments).output().unwrap();
    let [printed, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!error.contains("panicked"), "{error}");
    if output.status.success() { Ok(printed) } else { Err(error) }
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, part: &str) {
    let error = outcome.unwrap_err();
    assert!(error.contains(part), "{error}");
}

/// A folder with random weights in the shapes that `blank` finds for `config`.
fn made<T: Tree>(
    config: Value,
    blank: fn(&Folder) -> anyhow::Result<T>,
    prefix: &str,
    dtype: DType,
) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    let random = |(index, (name, leaf)): (usize, (String, Tensor))| {
        let noise = Key::new(1).at(index).normal(leaf.shape());
        let weight = match leaf.rank() {
            1 if name.ends_with("weight") || name.ends_with("var") => 1 + 0.1 * noise,
            1 => 0.1 * noise,
            _ => noise * (2.0 * leaf.tlen() as f64 / leaf.size() as f64).sqrt(),
        };
        (format!("{prefix}{name}"), weight.cast(dtype))
    };
    let weights = blank(&Folder::open(&folder).unwrap()).unwrap().named().into_iter().enumerate().map(random);
    io::save_named(folder.path().join("model.safetensors"), weights).unwrap();
    fs::write(folder.path().join("tokenizer.json"), tokenizer().to_string()).unwrap();
    folder
}

/// A token for each byte, which has the byte's number.
fn tokenizer() -> Value {
    let mut spare = 256..;
    let letter =
        |byte: u32| if matches!(byte, 33..=126 | 161..=172 | 174..) { byte } else { spare.next().unwrap() };
    let letters = (0..256).map(letter).map(|code| char::from_u32(code).unwrap().to_string());
    let vocabulary: Value = letters.zip(0..).collect();
    let bytes =
        json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true});
    json!({"version": "1.0", "added_tokens": [], "pre_tokenizer": bytes, "decoder": bytes,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []}})
}

// The models know only the bytes of ASCII, so that each token is a character.
fn gpt2() -> TempDir {
    let config = json!({"model_type": "gpt2", "vocab_size": 128, "n_positions": 200, "n_embd": 16, "n_layer": 2,
        "n_head": 2, "layer_norm_epsilon": 1e-5, "activation_function": "gelu_new", "bos_token_id": 65});
    made(config, Gpt2::blank, "transformer.", DType::F32)
}

fn llama() -> TempDir {
    let config = json!({"model_type": "llama", "vocab_size": 128, "max_position_embeddings": 200, "hidden_size": 64,
        "intermediate_size": 80, "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
        "hidden_act": "silu", "rms_norm_eps": 1e-5});
    made(config, Llama::blank, "model.", DType::BF16)
}

fn resnet() -> TempDir {
    let pictures = json!({"input_size": [3, 32, 32], "crop_pct": 0.9, "interpolation": "bicubic",
        "mean": [0.5, 0.5, 0.5], "std": [0.25, 0.25, 0.25]});
    let config = json!({"architecture": "resnet18", "num_classes": 1000, "pretrained_cfg": pictures});
    made(config, ResNet::blank, "", DType::F32)
}

fn cache_changes_nothing(model: &impl LanguageModel) {
    let text = Key::new(2).integers(0..128, [2, 140]);
    let (whole, read) = (model.of(&text), reader(model));
    let mut cache = Cache::new(model.sizes(), 2, 140);
    for piece in [0..60, 60..61, 61..64, 64..65, 65..66, 66..139, 139..140] {
        let (next, scores) = read(cache, &text.slice((.., piece.clone())));
        assert_close!(scores, whole.slice((.., piece.end - 1)), 1e-3);
        // A cache is a value: what a copy goes on to read is its own.
        if piece.end == 61 {
            read(next.clone().rewound(10), &text.slice((.., ..5)));
        }
        cache = next;
    }
}

#[test]
fn a_cache_gives_the_scores_of_the_whole_text() {
    let (gpt2, llama) = (gpt2(), llama());
    cache_changes_nothing(&Gpt2::load(&Folder::open(&gpt2).unwrap()).unwrap());
    cache_changes_nothing(&Llama::load(&Folder::open(&llama).unwrap()).unwrap());
}

fn likeliest(model: &impl LanguageModel, prompt: &str, count: usize) -> String {
    let longer = |text: String| {
        let scores = model.of(&Tensor::from(text.as_bytes()).unsqueeze(0));
        format!("{text}{}", scores.slice((0, -1)).argmax(0).item() as u8 as char)
    };
    revise(longer, count, prompt.to_owned())[prompt.len()..].to_owned() + "\n"
}

#[test]
fn generate_prints_the_likeliest_tokens_unless_it_is_told_to_draw() {
    let (gpt2, llama) = (gpt2(), llama());
    let model = Gpt2::load(&Folder::open(&gpt2).unwrap()).unwrap();
    assert_eq!(run(GENERATE, gpt2.path(), &["Hi there", "9"]).unwrap(), likeliest(&model, "Hi there", 9));
    assert_eq!(run(GENERATE, gpt2.path(), &["- milk", "3"]).unwrap(), likeliest(&model, "- milk", 3));
    assert_eq!(run(GENERATE, gpt2.path(), &["", "3"]).unwrap(), likeliest(&model, "A", 3));

    let want = likeliest(&Llama::load(&Folder::open(&llama).unwrap()).unwrap(), "Hi", 20);
    let with = |options: &[&str]| run(GENERATE, llama.path(), &[&["Hi", "20"], options].concat()).unwrap();
    for greedy in [&[][..], &["--top-k", "1"], &["--temperature", "0"], &["--temperature=1e-9"]] {
        assert_eq!(with(greedy), want, "{greedy:?}");
    }
    let drawn = with(&["--temperature", "2", "--top-k", "1000"]);
    assert!(
        drawn != want
            && drawn == with(&["--temperature", "2"])
            && drawn != with(&["--temperature", "2", "--seed", "1"])
    );
}

#[test]
fn what_cannot_be_used_gets_a_clear_message() {
    let folder = gpt2();
    let generate = |arguments: &[&str]| run(GENERATE, folder.path(), arguments);
    assert_refused(generate(&["Hi"]), "usage: generate");
    assert_refused(generate(&["Hi", "many"]), "no count");
    assert_refused(generate(&["Hi", "1", "--top-k", "0"]), "top-k is 1 or more");
    assert_refused(generate(&["Hi", "199"]), "200 positions");
    assert_refused(generate(&["é", "1"]), "tokens that the model lacks");
    assert_refused(run(CLASSIFY, folder.path(), &["cat.png"]), "architecture \"gpt2\"");
    assert_refused(run(GENERATE, &folder.path().join("nowhere"), &["Hi", "1"]), "is not a folder");

    let (config, file) =
        (Folder::open(&folder).unwrap().config.to_string(), |name: &str| folder.path().join(name));
    fs::remove_file(file("tokenizer.json")).unwrap();
    assert_refused(generate(&["Hi", "1"]), "has no tokenizer.json");
    for (old, new, part) in [
        ("\"n_layer\":2", "\"n_layer\":3", "\"h.2.ln_1.weight\" is missing"),
        ("\"n_head\":2", "\"n_head\":0", "heads"),
        ("\"n_head\":2,", "", "missing field `n_head`"),
        ("gpt2", "bert", "architecture \"bert\""),
    ] {
        fs::write(file("config.json"), config.replace(old, new)).unwrap();
        assert_refused(generate(&["Hi", "1"]), part);
    }
    fs::write(file("config.json"), config).unwrap();
    for name in ["model.safetensors", "config.json"] {
        fs::remove_file(file(name)).unwrap();
        assert_refused(generate(&["Hi", "1"]), &format!("has no {name}"));
    }
}

#[test]
fn fine_tune_teaches_classify_new_classes() {
    let (folder, work) = (resnet(), tempdir().unwrap());
    let path = |name: &str| work.path().join(name).display().to_string();
    for (channel, class) in ["red", "green", "blue"].into_iter().enumerate() {
        fs::create_dir_all(path(&format!("pictures/{class}"))).unwrap();
        for n in 0..10 {
            let pixel = |x: u32, y: u32| {
                Rgb([0, 1, 2].map(|k| if k == channel { 200 } else { (x * n + y) as u8 % 60 }))
            };
            RgbImage::from_fn(40 + n, 50, pixel).save(path(&format!("pictures/{class}/{n}.png"))).unwrap();
        }
    }
    fs::write(path("pictures/red/notes.txt"), "no picture").unwrap();
    let green = path("pictures/green/3.png");
    assert_eq!(run(CLASSIFY, folder.path(), &[&green]).unwrap().lines().count(), 5);
    assert_refused(
        run(CLASSIFY, folder.path(), &[&path("pictures/red/notes.txt")]),
        "cannot read the picture",
    );

    let report = run(FINE_TUNE, folder.path(), &[&path("pictures"), &path("out")]).unwrap();
    assert!(
        report.contains("24 pictures to train on, and 6 held out")
            && report.contains("held-out accuracy: 1.000"),
        "{report}"
    );
    assert_eq!(
        io::load_checkpoint(path("out/checkpoint.safetensors")).unwrap().named()["fc.weight"].shape(),
        [3, 512]
    );
    let classes = run(CLASSIFY, path("out").as_ref(), &[&green]).unwrap();
    assert!(classes.lines().next().unwrap().ends_with("green"), "{classes}");

    assert_refused(
        run(FINE_TUNE, folder.path(), &[&path("pictures/red"), &path("out")]),
        "a folder for each",
    );
    assert_refused(
        run(FINE_TUNE, folder.path(), &[&path("pictures"), folder.path().to_str().unwrap()]),
        "another model",
    );
    fs::write(&green, "cut short").unwrap();
    assert_refused(run(FINE_TUNE, folder.path(), &[&path("pictures"), &path("out")]), "3.png");
}

#[test]
#[ignore = "it needs HuggingFaceTB/SmolLM2-135M-Instruct in the folder that SMOL_LM2 names"]
fn a_real_model_says_what_it_says_in_pytorch() {
    let folder = std::env::var("SMOL_LM2").expect("SMOL_LM2 names the model's folder");
    // From transformers in float32, taking the likeliest token each time.
    let want = " immerse yourself in it. This can be through language learning apps, online courses, or even just listening to podcasts and watching videos. The key is to make the language a part of your daily life, so you can start to get a feel for the language and start to build a strong foundation.\n\nAnother important thing\n";
    assert_eq!(
        run(GENERATE, folder.as_ref(), &["The best way to learn a new language is to", "64"]).unwrap(),
        want
    );
}
