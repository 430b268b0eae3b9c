//! Resolves the names in one kernel, and inlines the functions that it calls.

use std::collections::HashMap;

use super::{Op, Program, SPECIALS, Slot, Step};
use crate::ptx::{Function, Instruction, Module, Operand, Space, Statement, Variable};

const DEEPEST_CALL: usize = 16;
/// Stands for the end of a function among its labels.
const END: &str = "";

#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Register(Slot),
    Variable(Space, u64),
    /// Starts where the kernel's static shared memory ends.
    DynamicShared,
}

#[derive(Default)]
struct Scope<'a> {
    symbols: HashMap<&'a str, Symbol>,
    numbered: Vec<(&'a str, u32)>,
}

pub(super) struct Linker<'m, 'a> {
    module: &'m Module<'a>,
    program: Program,
    scopes: Vec<Scope<'a>>,
    constants: HashMap<u64, Slot>,
    pub dynamic_shared: Slot,
    pub carry: Slot,
    /// Takes the results that nobody wants.
    pub sink: Slot,
}

/// `globals` has the address of each of the module's global and constant variables.
pub fn link<'a>(
    module: &Module<'a>,
    entry: &Function<'a>,
    globals: &HashMap<&str, u64>,
) -> Result<Program, String> {
    let first = SPECIALS.len() as Slot;
    let mut linker = Linker {
        module,
        program: Program {
            name: entry.name.to_owned(),
            registers: vec![0; SPECIALS.len() + 3],
            max_threads: entry.max_threads,
            ..Program::default()
        },
        scopes: vec![Scope::default()],
        constants: HashMap::new(),
        dynamic_shared: first,
        carry: first + 1,
        sink: first + 2,
    };
    let mut outer = Scope::default();
    outer.symbols.extend(SPECIALS.into_iter().zip((0..).map(Symbol::Register)));
    outer.symbols.insert("_", Symbol::Register(linker.sink));
    outer.symbols.extend(module.variables.iter().filter_map(|variable| {
        Some((variable.name, Symbol::Variable(Space::Global, *globals.get(variable.name)?)))
    }));
    let mut size = 0;
    for parameter in &entry.parameters {
        let start = reserve(&mut size, parameter);
        linker.program.parameters.push(start as usize..size);
        outer.symbols.insert(parameter.name, Symbol::Variable(Space::Param, start));
    }
    linker.inline(entry, outer, 0)?;
    let always = linker.constant(1);
    let mut program = linker.program;
    program.steps.push(Step { guard: always, wanted: true, line: 0, op: Op::Exit });
    program.shared_size = program.shared_size.next_multiple_of(16);
    program.registers[first as usize] = program.shared_size as u64;
    Ok(program)
}

fn reserve(size: &mut usize, variable: &Variable) -> u64 {
    let start = size.next_multiple_of(variable.align);
    *size = start + variable.size;
    start as u64
}

impl<'a> Linker<'_, 'a> {
    fn new_slot(&mut self, value: u64) -> Slot {
        self.program.registers.push(value);
        self.program.registers.len() as Slot - 1
    }

    pub fn constant(&mut self, value: u64) -> Slot {
        if let Some(&slot) = self.constants.get(&value) {
            return slot;
        }
        let slot = self.new_slot(value);
        self.constants.insert(value, slot);
        slot
    }

    fn place(&mut self, variable: &Variable) -> Symbol {
        match variable.space {
            Space::Shared if variable.size == 0 => Symbol::DynamicShared,
            Space::Shared => {
                Symbol::Variable(Space::Shared, reserve(&mut self.program.shared_size, variable))
            }
            // The parameters of a call live in local memory too.
            _ => Symbol::Variable(Space::Local, reserve(&mut self.program.local_size, variable)),
        }
    }

    /// Numbered registers and the module's shared variables get their place when first named.
    pub fn symbol(&mut self, name: &'a str) -> Result<Symbol, String> {
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            if let Some(&symbol) = scope.symbols.get(name) {
                return Ok(symbol);
            }
            let declares = |&(prefix, count): &(&str, u32)| {
                name.strip_prefix(prefix).is_some_and(|n| n.parse().is_ok_and(|n: u32| n < count))
            };
            if scope.numbered.iter().any(declares) {
                let symbol = Symbol::Register(self.new_slot(0));
                self.scopes[depth].symbols.insert(name, symbol);
                return Ok(symbol);
            }
        }
        let variable = self.module.variables.iter().find(|variable| variable.name == name);
        let symbol = self.place(variable.ok_or_else(|| format!("`{name}` is not declared"))?);
        self.scopes[0].symbols.insert(name, symbol);
        Ok(symbol)
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the module's scope is never left")
    }

    fn inline(
        &mut self,
        code: &Function<'a>,
        scope: Scope<'a>,
        depth: usize,
    ) -> Result<(), String> {
        self.scopes.push(scope);
        let mut labels = HashMap::new();
        let mut branches = Vec::new();
        for statement in &code.body {
            match statement {
                Statement::Open => self.scopes.push(Scope::default()),
                Statement::Close => drop(self.scopes.pop()),
                Statement::Registers(name, Some(n)) => self.innermost().numbered.push((name, *n)),
                Statement::Registers(name, None) => {
                    let symbol = Symbol::Register(self.new_slot(0));
                    self.innermost().symbols.insert(name, symbol);
                }
                Statement::Variable(variable) => {
                    let symbol = self.place(variable);
                    self.innermost().symbols.insert(variable.name, symbol);
                }
                Statement::Label(name) => drop(labels.insert(*name, self.program.steps.len())),
                Statement::Instruction(instruction) => {
                    let at = self.program.steps.len();
                    let target = self.instruction(instruction, depth).map_err(|problem| {
                        format!("line {}: {}: {problem}", instruction.line, instruction.mnemonic)
                    })?;
                    branches.extend(target.map(|label| (at, label)));
                }
            }
        }
        labels.insert(END, self.program.steps.len());
        for (at, label) in branches {
            let target = labels.get(label).ok_or_else(|| format!("no label `{label}`"))?;
            self.program.steps[at].op = Op::Branch(*target);
        }
        self.scopes.pop();
        Ok(())
    }

    /// Gives the label that the instruction branches to, if it does.
    fn instruction(
        &mut self,
        instruction: &Instruction<'a>,
        depth: usize,
    ) -> Result<Option<&'a str>, String> {
        let (op, target) = match (instruction.mnemonic, &instruction.operands[..]) {
            ("call" | "call.uni", operands) if instruction.guard.is_none() => {
                return self.call(operands, depth).map(|()| None);
            }
            ("bra" | "bra.uni", [Operand::Name(label)]) => (Op::Branch(0), Some(*label)),
            ("ret", []) => (Op::Branch(0), Some(END)),
            (name, _) if name.starts_with("wmma.") => (self.wmma(instruction)?, None),
            _ => (self.decode(instruction)?, None),
        };
        let (guard, wanted) = match instruction.guard {
            Some((name, wanted)) => (self.source(&Operand::Name(name))?, wanted),
            None => (self.constant(1), true),
        };
        self.program.steps.push(Step { guard, wanted, line: instruction.line, op });
        Ok(target)
    }

    fn call(&mut self, operands: &[Operand<'a>], depth: usize) -> Result<(), String> {
        use Operand::{Group, Name};
        let (results, name, arguments) = match operands {
            [Group(results), Name(name), Group(arguments)] => (&results[..], name, arguments),
            [Name(name), Group(arguments)] => (&[][..], name, arguments),
            _ => return Err("unknown form of call".into()),
        };
        let callee = self.module.functions.iter().find(|function| function.name == *name);
        let callee = callee.ok_or_else(|| format!("`{name}` has no body"))?;
        if depth == DEEPEST_CALL {
            return Err("recursion is not interpreted".into());
        }
        let mut scope = Scope::default();
        let formals = callee.results.iter().chain(&callee.parameters);
        for (formal, actual) in formals.zip(results.iter().chain(arguments)) {
            let Name(actual) = actual else { return Err("an argument is no parameter".into()) };
            scope.symbols.insert(formal.name, self.symbol(actual)?);
        }
        self.inline(callee, scope, depth + 1)
    }
}
