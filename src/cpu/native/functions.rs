//! The functions of numbers in machine code. Those that are no instruction are called, as their table defines them.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Type, Value, types};

use super::writer::Writer;
use crate::ir::{DType, Func, Kind, Scalar};

pub(super) fn type_of(dtype: DType) -> Type {
    match dtype {
        DType::F32 => types::F32,
        DType::F64 => types::F64,
        DType::I64 => types::I64,
        DType::BF16 | DType::F16 => unreachable!("a loop with half floats has no machine code"),
    }
}

extern "C" fn from_table(func: &Func, is_single: usize, a: f64, b: f64, c: f64) -> f64 {
    let kind = if is_single == 1 { Kind::F32 } else { Kind::F64 };
    func.on_floats([a, b, c].map(|x| Scalar::float(kind, x))).map_or(f64::NAN, Scalar::to_f64)
}

impl Writer<'_> {
    pub fn number(&mut self, number: Scalar) -> Value {
        match (number.as_integer(), number.kind.stored()) {
            (Some(whole), _) => self.code.ins().iconst(types::I64, whole),
            (_, DType::F32) => self.code.ins().f32const(number.to_f64() as f32),
            _ => self.code.ins().f64const(number.to_f64()),
        }
    }

    fn cast(&mut self, x: Value, to: Type) -> Value {
        match self.code.func.dfg.value_type(x) {
            from if from == to => x,
            types::I64 => self.code.ins().fcvt_from_sint(to, x),
            types::F32 => self.code.ins().fpromote(to, x),
            _ => self.code.ins().fdemote(to, x),
        }
    }

    /// `yes` if `a` and `b` stand in this relation, and else `no`.
    fn choice(&mut self, relation: FloatCC, [a, b]: [Value; 2], [yes, no]: [Value; 2]) -> Value {
        let holds = self.code.ins().fcmp(relation, a, b);
        self.code.ins().select(holds, yes, no)
    }

    pub fn apply(&mut self, func: &Func, args: [Value; 3]) -> Value {
        let (x, y, ty) = (args[0], args[1], self.code.func.dfg.value_type(args[0]));
        let dtype = if ty == types::F32 { DType::F32 } else { DType::F64 };
        let [zero, one] = [0.0, 1.0].map(|value| self.number(Scalar::of(dtype, value)));
        match func {
            Func::Cast(kind) => self.cast(x, type_of(kind.stored())),
            Func::Neg => self.code.ins().fneg(x),
            Func::Abs => self.code.ins().fabs(x),
            Func::Sqrt => self.code.ins().sqrt(x),
            Func::Add => self.code.ins().fadd(x, y),
            Func::Sub => self.code.ins().fsub(x, y),
            Func::Mul | Func::Sqr => self.code.ins().fmul(x, y),
            Func::Div => self.code.ins().fdiv(x, y),
            Func::Cube => {
                let square = self.code.ins().fmul(x, x);
                self.code.ins().fmul(square, x)
            }
            Func::Equal => self.choice(FloatCC::Equal, [x, y], [one, zero]),
            Func::NotEqual => self.choice(FloatCC::NotEqual, [x, y], [one, zero]),
            Func::Less => self.choice(FloatCC::LessThan, [x, y], [one, zero]),
            Func::LessEqual => self.choice(FloatCC::LessThanOrEqual, [x, y], [one, zero]),
            Func::Rectify => self.choice(FloatCC::LessThanOrEqual, [x, zero], [zero, x]),
            Func::Gate => self.choice(FloatCC::GreaterThan, [y, zero], [x, zero]),
            Func::Select => self.choice(FloatCC::NotEqual, [x, zero], [y, args[2]]),
            _ => self.call(func, args, ty),
        }
    }

    fn call(&mut self, func: &Func, args: [Value; 3], ty: Type) -> Value {
        let (word, mut signature) =
            (self.target.pointer_type(), Signature::new(self.target.default_call_conv));
        signature.params.extend([word, word, types::F64, types::F64, types::F64].map(AbiParam::new));
        signature.returns.push(AbiParam::new(types::F64));
        self.called.push(Box::new(func.clone()));
        let address = std::ptr::from_ref::<Func>(&self.called[self.called.len() - 1]).expose_provenance();
        let [callee, func, is_single] =
            [(from_table as *const ()).expose_provenance(), address, usize::from(ty == types::F32)]
                .map(|value| self.code.ins().iconst(word, value as i64));
        let [a, b, c] = args.map(|arg| self.cast(arg, types::F64));
        let signature = self.code.import_signature(signature);
        let call = self.code.ins().call_indirect(signature, callee, &[func, is_single, a, b, c]);
        self.cast(self.code.inst_results(call)[0], ty)
    }
}
