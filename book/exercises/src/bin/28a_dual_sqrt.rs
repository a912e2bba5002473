//! To keep it short, these duals have only one parameter. So a link gives the slope by that
//! parameter, and needs no table. Write the square root, whose slope is `0.5 / sqrt(a)`.

use std::rc::Rc;

struct Dual {
    real: f64,
    link: Rc<dyn Fn(f64) -> f64>,
}

fn dual_sqrt(a: &Dual) -> Dual {
    todo!()
}

pub fn main() -> checks::Verdict {
    checks::dual_sqrt(|x, z| {
        let result = dual_sqrt(&dual_sqrt(&Dual { real: x, link: Rc::new(|z| z) }));
        [result.real, (result.link)(z)]
    })
}
