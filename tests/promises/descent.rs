//! The descent rule, and the honesty of `ext`.

use std::cell::RefCell;

use little_tensor::prelude::*;

use crate::support::*;

/// The pairs of cells that `ext2` hands to its function.
fn visits(t: &Tensor, u: &Tensor, [n, m]: [usize; 2]) -> String {
    let seen = RefCell::new(Vec::new());
    let note = |a: &Tensor, b: &Tensor| {
        seen.borrow_mut().push(format!("{a}&{b}"));
        a.clone()
    };
    ext2(note, n, m)(t, u);
    seen.into_inner().join(" ")
}

#[test]
fn descent_enters_the_operand_with_more_excess_and_pairs_equals() {
    for x in forms(&[tensor![[1, 2], [3, 4]], tensor![5, 6], tensor![[7], [8]]]) {
        assert_eq!(visits(&x[0], &x[1], [0, 0]), "1&5 2&6 3&5 4&6");
        assert_eq!(visits(&x[0], &x[1], [1, 0]), "[1, 2]&5 [3, 4]&6");
        assert_eq!(visits(&x[0], &x[1], [1, 1]), "[1, 2]&[5, 6] [3, 4]&[5, 6]");
        assert_eq!(visits(&x[1], &x[2], [0, 0]), "5&7 6&7 5&8 6&8");
        assert_eq!(visits(&x[1], &x[1], [1, 1]), "[5, 6]&[5, 6]");
    }
}

#[test]
fn each_cell_is_visited_once_and_in_order_even_if_cells_repeat() {
    let count = RefCell::new(0);
    let number = ext1(|_| count.replace_with(|count| *count + 1).into(), 0);
    let large = Tensor::from(1).broadcast_to([300, 400]);
    assert_eq!(number(&large), Tensor::arange(0, 120_000, 1).reshape([300, 400]));
    assert_eq!(value_and_gradient_of(|x| number(&x[0]), &[tensor![1, 1]]).0, tensor![120_000, 120_001]);
}

#[test]
fn with_no_cells_the_function_is_called_once_on_zeros() {
    assert_eq!(visits(&Tensor::ones([4, 0, 2]), &tensor![7], [1, 0]), "[0, 0]&0");
    let none = ext1(|row| tensor![argmax(row)], 1)(&Tensor::ones([4, 0, 2]));
    assert_eq!((&none.shape()[..], none.dtype()), (&[4, 0, 1][..], DType::I64));
}

#[test]
fn only_compile_records_one_cell_for_all() {
    let calls = RefCell::new(0);
    let double = ext1(
        |x| {
            *calls.borrow_mut() += 1;
            2 * x
        },
        0,
    );
    let t = Tensor::ones([3, 4]);
    assert_eq!((compile1(&double)(&t), calls.take()), (2 * &t, 1));
    assert_eq!((double(&t), calls.take()), (2 * &t, 12));
}

#[test]
fn mistakes_name_the_whole_shapes_and_where_ext_was_built() {
    let (w, batch) = (Tensor::ones([3, 2]), Tensor::ones([5, 4]));
    let (pairs, place) = (ext2(add, 1, 1), format!("in the ext2 built at {}:{}:", file!(), line!()));
    refused_inside!(pairs(&w, &batch), "ext2:", "[3, 2] and [5, 4]", "3 meets a length of 5", &place);
    refused_inside!(ext1(sum, 3)(&w), "ext1:", "needs rank 3 or more, but got shape [3, 2]");
    let uneven = ext1(|len| Tensor::ones([len.item() as usize]), 0);
    refused_inside!(uneven(&tensor![1, 1, 2]), "ext1:", "shape [1], but cell 2 gave [2]");

    let layer = ext2(ext2(dot, 1, 1), 2, 1);
    refused_inside!(layer(&w, &batch), "dot:", "called on shapes [3, 2] and [5, 4]");
    refused_inside!(
        compile2(&layer)(&w, &batch),
        "dot:",
        "in the ext2",
        "in the compile",
        "[3, 2] and [5, 4]"
    );
    assert!(!panic_of(|| &w + &batch).text.contains("built at"), "a call that has ended is not blamed");
}
