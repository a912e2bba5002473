//! To keep it short, these duals have only one parameter. So a link gives the slope by that
//! parameter, and needs no table. Write the square root, whose slope is `0.5 / sqrt(a)`.

use std::rc::Rc;

struct Dual {
    real: f64,
    link: Rc<dyn Fn(f64) -> f64>,
}

fn dual_sqrt(a: &Dual) -> Dual {
    let (real, to_a) = (a.real.sqrt(), a.link.clone());
    Dual { real, link: Rc::new(move |z| to_a(z * 0.5 / real)) }
}

pub fn main() -> checks::Verdict {
    checks::dual_sqrt(|x, z| {
        let result = dual_sqrt(&dual_sqrt(&Dual { real: x, link: Rc::new(|z| z) }));
        [result.real, (result.link)(z)]
    })
}
