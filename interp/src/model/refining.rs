//! What a module records of the refinements that it makes.

use super::members::List;
use crate::code::Scope;
use crate::{Class, Core, Cx, Gc, Trace};

/// A module's part in refinements.
#[derive(Default, Trace)]
pub struct Refining {
    /// For a refinement, the module that called `refine`.
    pub holder: Option<Class>,
    /// Each class that it has refined, with the refinement.
    pub held: List<(Class, Class)>,
    /// The scope of each of its `refine` blocks, where its later refinements are active too.
    scopes: List<Gc<Scope>>,
}

impl Class {
    pub fn refining(&self) -> Option<&Refining> {
        self.refining.get().map(Box::as_ref)
    }

    pub fn add_refining_scope(self, scope: Gc<Scope>) {
        self.touch();
        self.refining.get_or_init(Box::default).scopes.push(scope);
    }
}

impl Cx {
    /// An empty refinement of `target`, which `holder` holds.
    pub fn new_refinement(&self, holder: Class, target: Class) -> Class {
        let module = self.new_module(self.core(Core::Refinement));
        module.set_attached(target.value());
        module.refining.get_or_init(|| Box::new(Refining { holder: Some(holder), ..Refining::default() }));
        holder.touch();
        let refining = holder.refining.get_or_init(Box::default);
        refining.held.push((target, module));
        for scope in refining.scopes.iter() {
            scope.touch();
            scope.refinements.push((target, module));
        }
        module
    }
}
