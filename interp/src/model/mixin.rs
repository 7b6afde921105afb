//! `include` and `prepend`.

use crate::abi::Change;
use crate::{Class, Cx, Result, raise};

impl Cx {
    /// `append_features` or `prepend_features`.
    pub fn mix_in(&mut self, class: Class, module: Class, prepends: bool) -> Result<()> {
        self.check_modifiable(class)?;
        if module.chain.contains(&class) {
            raise!(self, ArgumentError, "cyclic {} detected", if prepends { "prepend" } else { "include" });
        }
        self.add_mixin(class, module, prepends);
        Ok(())
    }

    pub fn add_mixin(&self, class: Class, module: Class, prepends: bool) {
        let affected = class.with_descendants();
        for &holder in affected.iter().filter(|holder| holder.chain.contains(&class)) {
            Self::splice_chain(holder, class, module, prepends);
        }
        self.heap.note_external(affected.len() * module.chain.len() * size_of::<Class>());
        affected.into_iter().for_each(Class::rebuild_ancestors);
        for added in module.chain.iter() {
            // No method is looked up while booting.
            let methods = if self.is_booting { &added.methods } else { self.methods_of(added) };
            methods.keys().chain(added.primitives.keys()).for_each(|name| self.method_changed_in(class, name));
            self.constants_of(added).keys().for_each(|name| self.constant_changed(name));
            self.announce(Change::Mixed(added));
        }
    }

    /// Puts `module`'s chain before or after `anchor` in `holder`'s chain, skipping what is there already.
    fn splice_chain(holder: Class, anchor: Class, module: Class, prepends: bool) {
        let mut chain = holder.chain.to_vec();
        let position = |chain: &[Class], class| chain.iter().position(|&it| it == class);
        let anchored = |chain: &[Class]| {
            let own = position(chain, holder).filter(|_| anchor != holder).map_or(0, |own| own + 1);
            position(&chain[own..], anchor).map(|at| own + at).or(position(chain, anchor)).unwrap_or(0)
        };
        let mut at = match (prepends, anchor == holder) {
            (true, true) => 0,
            (true, false) => anchored(&chain),
            (false, _) => anchored(&chain) + 1,
        };
        for added in module.chain.iter() {
            let searched = if prepends { &chain[..anchored(&chain)] } else { &chain[..] };
            if let Some(existing) = position(searched, added) {
                at = at.max(existing + 1);
            } else if prepends || !holder.superclass().is_some_and(|superclass| superclass.inherits(added)) {
                chain.insert(at, added);
                added.dependents.borrow_mut().push(holder);
                at += 1;
            }
        }
        holder.touch();
        holder.chain.replace(chain);
    }
}
