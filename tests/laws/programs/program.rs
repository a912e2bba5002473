//! Random programs that shrink. A step makes itself fit whatever shapes it meets, so any step may be left out.

use little_tensor::check::quickcheck::{Arbitrary, Gen};

use crate::support::Dice;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Smooth,
    Kinked,
    Arithmetic,
    Select,
    Reduce,
    Normalise,
    View,
    Window,
    Take,
    TakeVarying,
    Join,
    Product,
    Layer,
    Prim,
    Custom,
    // These run their body as a closure, which may capture any earlier value.
    Ext1,
    Ext2,
    Gradient,
    Compile,
    Scan,
    While,
    Jvp,
    TmapTree,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: Kind,
    /// Decides its operands, axes and the like.
    pub seed: u16,
    pub body: Vec<Step>,
}

fn steps(dice: &mut Dice, depth: usize) -> Vec<Step> {
    use Kind::*;
    const PLAIN: &[Kind] = &[
        Smooth,
        Smooth,
        Kinked,
        Arithmetic,
        Arithmetic,
        Arithmetic,
        Arithmetic,
        Select,
        Reduce,
        Reduce,
        Reduce,
        Normalise,
        View,
        View,
        View,
        Window,
        Take,
        TakeVarying,
        Join,
        Product,
        Product,
        Layer,
        Prim,
        Custom,
    ];
    let count = 1 + dice.below([9, 5, 4, 3][depth]);
    let step = |_| {
        let is_closure = depth < 3 && dice.one_in(4);
        let kind = dice.pick(if is_closure {
            &[
                Ext1, Ext1, Ext2, Ext2, Gradient, Gradient, Compile, Scan, Scan, Scan, While, Jvp, Jvp,
                TmapTree,
            ]
        } else {
            PLAIN
        });
        Step {
            kind,
            seed: dice.bits() as u16,
            body: if is_closure { steps(dice, depth + 1) } else { Vec::new() },
        }
    };
    (0..count).map(step).collect()
}

/// With one step left out, or replaced by its body, at any depth.
fn shorter(steps: &[Step]) -> Vec<Vec<Step>> {
    let mut found = Vec::new();
    for (at, step) in steps.iter().enumerate() {
        let with = |instead: &[Step]| [&steps[..at], instead, &steps[at + 1..]].concat();
        found.push(with(&[]));
        found.extend((!step.body.is_empty()).then(|| with(&step.body)));
        found.extend(shorter(&step.body).into_iter().map(|body| with(&[Step { body, ..step.clone() }])));
    }
    found
}

#[derive(Clone, Debug)]
pub struct Program {
    pub steps: Vec<Step>,
    /// Decides its inputs.
    pub dice: Dice,
}

impl Arbitrary for Program {
    fn arbitrary(g: &mut Gen) -> Program {
        let mut dice = Dice::from_gen(g);
        Program { steps: steps(&mut dice, 0), dice }
    }

    fn shrink(&self) -> Box<dyn Iterator<Item = Program>> {
        let dice = self.dice.clone();
        Box::new(shorter(&self.steps).into_iter().map(move |steps| Program { steps, dice: dice.clone() }))
    }
}
