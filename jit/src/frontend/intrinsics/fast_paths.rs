//! Calls of the fast paths that builtins declare. All that is known of one here comes from its declaration.

use lazuli_interp::abi::{ClassKey, Effects, FastPath, Kind, Parameter, Returns, argument};

use super::{ANYTHING, Operands, Specialization, with};
use crate::frontend::Builder;
use crate::hir::types::{self, Type};
use crate::hir::{Function, Id, Regions};

fn kinds_for(parameter: Parameter) -> u8 {
    match parameter {
        Parameter::Value => ANYTHING,
        Parameter::Integer => argument::FIXNUM,
        Parameter::String => argument::STRING,
        Parameter::Range => argument::RANGE,
    }
}

pub fn type_of_result(returns: Returns) -> Type {
    match returns {
        Returns::Anything | Returns::Receiver => Type::VALUE,
        Returns::Boolean => Type::BOOL,
        Returns::Integer => Type::INTEGER,
        Returns::Float => Type::of_kinds(types::FLOAT),
    }
}

/// Even a pure one may take a part or a copy of its receiver, which makes the buffer shared.
fn written_by(path: &FastPath, receiver: Kind) -> Regions {
    match (path.effects, receiver) {
        (Effects::Pure, Kind::Hash) => Regions::empty(),
        (Effects::Pure, Kind::Array) => Regions::FLAGS | Regions::ARRAY_STORAGE,
        (Effects::Pure, _) | (_, Kind::Hash) => Regions::FLAGS,
        (_, Kind::String) => Regions::FLAGS | Regions::STRING,
        (_, Kind::Array) => Regions::FLAGS | Regions::ARRAY_LENGTH | Regions::ARRAY_STORAGE | Regions::ELEMENTS,
        _ => Regions::all(),
    }
}

impl<'b> Builder<'b> {
    /// The first that takes all the kinds of argument that have been seen.
    pub(super) fn fast_path<'a>(&self, operands: &Operands) -> Option<Specialization<'a, 'b>> {
        let handled =
            |path: &FastPath| [0, 1].map(|index| path.parameters.get(index).map_or(ANYTHING, |&it| kinds_for(it)));
        let fits = |path: &&FastPath| {
            let takes_all = operands.kinds.into_iter().zip(handled(path)).all(|(seen, handled)| seen & !handled == 0);
            path.parameters.len() == operands.values.len() && takes_all
        };
        let path = operands.builtin.fast_paths.iter().find(fits)?;
        let (receiver, key, values) = (operands.this, operands.key, operands.values.to_vec());
        with(handled(path), move |it| it.call_fast_path(path, key, receiver, &values))
    }

    pub(super) fn call_fast_path(&mut self, path: &'static FastPath, key: ClassKey, receiver: Id, values: &[Id]) -> Id {
        let mut arguments = Vec::new();
        for (&parameter, &value) in path.parameters.iter().zip(values) {
            match parameter {
                Parameter::Value => arguments.push(self.tagged(value)),
                Parameter::Integer => {
                    self.require_key(value, ClassKey::FIXNUM);
                    arguments.push(self.untag(value));
                }
                Parameter::String => {
                    self.require_key(value, ClassKey::STRING);
                    arguments.push(self.for_reading(value));
                }
                Parameter::Range => {
                    self.require_key(value, ClassKey::RANGE);
                    for (index, name) in ["begin", "end", "excl"].into_iter().enumerate() {
                        let field = self.field(value, index, name);
                        arguments.push(self.tagged(field));
                    }
                }
            }
        }
        let is_pure = path.effects == Effects::Pure;
        arguments.insert(0, if is_pure { self.for_reading(receiver) } else { self.tagged(receiver) });
        let function = Function { address: path.function as usize, name: path.name };
        let result = self.call_quick(function, written_by(path, key.kind()), type_of_result(path.returns), &arguments);
        if !is_pure {
            self.changed(Regions::empty());
        }
        if path.returns == Returns::Receiver { receiver } else { result }
    }
}
