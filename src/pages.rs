//! The README and each page of the book, so that `cargo test` runs their listings as doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    introduction: "book/src/introduction.md",
    exercises: "book/src/exercises.md",
    rank_and_shape: "book/src/tensors/01-rank-and-shape.md",
    tmap: "book/src/tensors/02-tmap.md",
    ext1: "book/src/tensors/03-ext1.md",
    ext2: "book/src/tensors/04-ext2.md",
    reductions: "book/src/tensors/05-reductions.md",
    views: "book/src/tensors/06-views.md",
    multiplications: "book/src/tensors/07-multiplications.md",
    lines_and_loss: "book/src/learning/08-lines-and-loss.md",
    gradient_descent: "book/src/learning/09-gradient-descent.md",
    planes: "book/src/learning/10-planes.md",
    sampling: "book/src/learning/11-sampling.md",
    optimisers: "book/src/learning/12-optimisers.md",
    networks: "book/src/learning/13-networks.md",
    iris: "book/src/learning/14-iris.md",
    morse: "book/src/learning/15-morse.md",
    images: "book/src/learning/16-images.md",
    autodiff: "book/src/inside/17-autodiff.md",
    flat_buffers: "book/src/inside/18-flat-buffers.md",
    compile: "book/src/inside/19-compile.md",
    laws: "book/src/inside/20-laws.md",
    cookbook: "book/src/reference/cookbook.md",
    little_learner_names: "book/src/reference/little-learner-names.md",
    numpy_pytorch_names: "book/src/reference/numpy-pytorch-names.md",
    rules: "book/src/reference/rules.md",
    fine_tuning: "book/src/reference/fine-tuning.md",
    file_formats: "book/src/reference/file-formats.md",
    tables: "book/src/reference/tables.md",
    gpu: "book/src/reference/gpu.md",
    performance: "book/src/reference/performance.md",
    architecture: "book/src/reference/architecture.md",
}
