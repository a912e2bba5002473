//! The steps of a written-out loop, in machine code.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, Variable};

use super::functions::type_of;
use crate::cpu::unrolled::{Address, Program, Register, Start, Step};
use crate::ir::{Func, Scalar};

pub(super) struct Writer<'a> {
    pub code: FunctionBuilder<'a>,
    pub target: TargetFrontendConfig,
    #[expect(clippy::vec_box, reason = "they must not move")]
    pub called: Vec<Box<Func>>,
    registers: &'a [Start],
    variables: Vec<Variable>,
}

impl<'a> Writer<'a> {
    /// The function's arguments are the table of its slots' addresses, and scratch memory.
    pub fn of(
        program: &'a Program,
        mut code: FunctionBuilder<'a>,
        target: TargetFrontendConfig,
    ) -> Writer<'a> {
        let (entry, word) = (code.create_block(), target.pointer_type());
        code.append_block_params_for_function_params(entry);
        code.switch_to_block(entry);
        let [table, scratch] = [0, 1].map(|k| code.block_params(entry)[k]);
        let mut writer =
            Writer { code, target, called: Vec::new(), registers: &program.registers, variables: Vec::new() };
        for start in &program.registers {
            let (code, ty) =
                (&mut writer.code, if let Start::Unset(dtype) = start { type_of(*dtype) } else { word });
            let variable = code.declare_var(ty);
            writer.variables.push(variable);
            let address = match *start {
                Start::Slot(slot) => code.ins().load(
                    word,
                    MemFlagsData::trusted(),
                    table,
                    (slot * word.bytes() as usize) as i32,
                ),
                Start::Scratch => scratch,
                _ => continue,
            };
            code.def_var(variable, address);
        }
        writer.steps(&program.steps);
        writer
    }

    fn get(&mut self, register: Register) -> Value {
        match self.registers[register] {
            Start::Number(number) => self.number(number),
            _ => self.code.use_var(self.variables[register]),
        }
    }

    fn address(&mut self, (base, bytes): Address) -> Value {
        let (base, bytes) =
            (self.get(base), self.code.ins().iconst(self.target.pointer_type(), bytes as i64));
        self.code.ins().iadd(base, bytes)
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            let (to, value) = match *step {
                Step::Apply { to, ref func, args } => {
                    let args = args.map(|arg| self.get(arg));
                    (to, self.apply(func, args))
                }
                Step::Copy { to, from } => (to, self.get(from)),
                Step::Point { to, at } => (to, self.address(at)),
                Step::Load { to, from } => {
                    let (ty, from) = (type_of(Program::dtype(self.registers, to)), self.address(from));
                    (to, self.code.ins().load(ty, MemFlagsData::trusted(), from, 0))
                }
                Step::Store { to, from } => {
                    let (to, value) = (self.address(to), self.get(from));
                    self.code.ins().store(MemFlagsData::trusted(), value, to, 0);
                    continue;
                }
                Step::Loop { turns, goes_on, ref body } => {
                    self.looped(turns, goes_on, body);
                    continue;
                }
            };
            self.code.def_var(self.variables[to], value);
        }
    }

    fn looped(&mut self, turns: usize, goes_on: Option<Register>, body: &[Step]) {
        let (word, [head, turn, done]) =
            (self.target.pointer_type(), [(); 3].map(|()| self.code.create_block()));
        let [none, one, all] = [0, 1, turns as i64].map(|count| self.code.ins().iconst(word, count));
        self.code.ins().jump(head, &[none.into()]);
        let count = self.code.append_block_param(head, word);
        self.code.switch_to_block(head);
        let mut is_left = self.code.ins().icmp(IntCC::NotEqual, count, all);
        if let Some(register) = goes_on {
            let (state, zero) = (self.get(register), self.number(Scalar::ZERO));
            let holds = self.code.ins().fcmp(FloatCC::NotEqual, state, zero);
            is_left = self.code.ins().band(is_left, holds);
        }
        self.code.ins().brif(is_left, turn, &[], done, &[]);
        self.code.seal_block(turn);
        self.code.switch_to_block(turn);
        self.steps(body);
        let next = self.code.ins().iadd(count, one);
        self.code.ins().jump(head, &[next.into()]);
        self.code.switch_to_block(done);
    }
}
