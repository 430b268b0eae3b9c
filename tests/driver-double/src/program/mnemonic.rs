//! An instruction's name, taken apart. A modifier that no decoder takes makes it unknown.

use crate::ptx::{Space, Type};

pub struct Mnemonic<'a> {
    pub base: &'a str,
    pub types: Vec<Type>,
    modifiers: Vec<&'a str>,
}

impl<'a> Mnemonic<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut parts = text.split('.');
        let base = parts.next().unwrap_or_default();
        let mut mnemonic = Self { base, types: Vec::new(), modifiers: Vec::new() };
        for part in parts {
            match Type::named(part) {
                Some(found) => mnemonic.types.push(found),
                None => mnemonic.modifiers.push(part),
            }
        }
        mnemonic
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_any(&[modifier]).is_some()
    }

    pub fn take_any(&mut self, choices: &[&str]) -> Option<&'a str> {
        let at = self.modifiers.iter().position(|modifier| choices.contains(modifier))?;
        Some(self.modifiers.remove(at))
    }

    pub fn take_first(&mut self) -> Option<&'a str> {
        (!self.modifiers.is_empty()).then(|| self.modifiers.remove(0))
    }

    pub fn take_space(&mut self) -> Space {
        let name = self.take_any(&["global", "const", "shared", "local", "param"]);
        name.and_then(Space::named).unwrap_or(Space::Generic)
    }

    pub fn is_spent(&self) -> bool {
        self.modifiers.is_empty()
    }
}
