//! One call, as data.

use std::fmt::{Display, Formatter, Result};

use crate::tables::Source;

/// What a block or a conversion does to the receiver and the arguments.
pub const MISCHIEFS: [&str; 8] = ["clear", "shrink", "grow", "replace", "recode", "freeze", "reenter", "collect"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Positional,
    /// With its name as a Symbol.
    Keyword(Source),
    Keywords,
    Block,
    /// A block gives it.
    BlockResult,
}

impl Role {
    /// How the driver knows it.
    pub fn code(self) -> &'static str {
        match self {
            Role::Positional => "",
            Role::Keyword(name) => name,
            Role::Keywords => "**",
            Role::Block => "&",
            Role::BlockResult => "{}",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Argument {
    pub role: Role,
    /// Where its replacements come from.
    pub pool: &'static str,
    pub source: Source,
    /// Whether an object that converts to it is passed in its place.
    pub is_sly: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub receiver: Source,
    pub is_frozen: bool,
    /// What the receiver's other methods give, if they are overridden.
    pub lie: Option<Source>,
    pub arguments: Vec<Argument>,
    pub mischief: &'static str,
    /// How many blocks and conversions run before the one that does the mischief.
    pub delay: usize,
}

impl Call {
    pub fn can_meddle(&self) -> bool {
        let meddles = |source: Source| ["sly", "liar", "lying", "meddle"].iter().any(|it| source.contains(it));
        meddles(self.receiver)
            || self.lie.is_some()
            || self.arguments.iter().any(|it| it.is_sly || it.role == Role::BlockResult || meddles(it.source))
    }

    pub fn sources(&self) -> impl Iterator<Item = Source> {
        self.arguments.iter().map(|it| it.source).chain([self.receiver])
    }

    pub fn set_block(&mut self, block: Option<Argument>) {
        self.arguments.retain(|it| !matches!(it.role, Role::Block | Role::BlockResult));
        self.arguments.extend(block);
    }
}

impl Display for Argument {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let value = if self.is_sly { format!("sly({})", self.source) } else { self.source.into() };
        match self.role {
            Role::Keyword(name) => write!(out, "{name} => {value}"),
            Role::BlockResult => write!(out, "&proc {{ Sweep.meddle && {value} }}"),
            role => write!(out, "{}{value}", role.code()),
        }
    }
}

impl Display for Call {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let arguments: Vec<_> = self.arguments.iter().map(Argument::to_string).collect();
        let receiver = self.lie.map_or(self.receiver.into(), |lie| format!("lying({}, {lie})", self.receiver));
        write!(out, "on {}{receiver} with ({})", if self.is_frozen { "frozen " } else { "" }, arguments.join(", "))?;
        if self.can_meddle() { write!(out, ", {} after {}", self.mischief, self.delay) } else { Ok(()) }
    }
}
