//! `super`.

use super::Buffer;
use super::site::Site;
use crate::bytecode::CallInfo;
use crate::error::Missing;
use crate::frame::Frame;
use crate::{Block, Class, Code, Cx, Method, MethodBody, Result, Value, raise};

impl Site {
    pub fn call_super(&self, cx: &mut Cx, frame: Frame, values: &[Value], block: Option<Block>) -> Result<Value> {
        let Some(running) = frame.method() else { raise!(cx, RuntimeError, "super called outside of method") };
        if self.has(CallInfo::IMPLICIT) && matches!(running.body(), MethodBody::Proc(_)) {
            let advice = "Specify all arguments explicitly.";
            raise!(
                cx,
                RuntimeError,
                "implicit argument passing of super from method defined by define_method() is not supported. {advice}"
            );
        }
        let (this, version) = (frame.this(), cx.symbols.entry(running.original_name).method_version.get());
        self.calls.update(|calls| calls.wrapping_add(1));
        self.note_callee(running.value());
        let is_cached =
            self.callees.len.get() == 1 && self.key.get() == this.class_key() && self.version.get() == version;
        if !is_cached {
            // A module's method may be bound to anything, but `instance_eval` cannot change its `self`.
            let owner = match running.definer {
                module if module.is_module() && !cx.is_a(this, module) && module.refined().is_none() => {
                    let method_frame = frame.chain().find(|it| it.context() == running.value());
                    cx.class_of(method_frame.unwrap_or(frame).this())
                }
                definer => definer,
            };
            if !owner.is_module() && !cx.is_a(this, owner) {
                let (found, expected) = (cx.shown_class(cx.class_of(this)), cx.shown_class(owner));
                raise!(
                    cx,
                    TypeError,
                    "self has wrong type to call super in this context: {found} (expected {expected})"
                );
            }
            self.method.set(cx.super_target(self.code, cx.lookup_class(this), running));
            self.code.touch();
            self.receivers.note(this.class_key());
            self.key.set(this.class_key());
            self.version.set(version);
        }
        let mut buffer = Buffer::new();
        let args = self.expand(cx, values, &mut buffer);
        match self.method.get() {
            Some(method) => cx.dispatch(method, this, args, block, true),
            None => cx.call_missing(Missing::Super, this, running.original_name, args, block),
        }
    }
}

impl Cx {
    /// What `super` in `code` reaches. In a refinement, which is attached to its class, that class comes next.
    pub fn super_target(&self, code: Code, class: Class, running: Method) -> Option<Method> {
        let refinement = running.definer;
        let start_of = |refined: Class| {
            class.ancestors.iter().position(|it| it == refined)?.checked_sub(refined.prepended_count())
        };
        let Some(from) = refinement.refined().and_then(start_of) else {
            return self.find_super(class, running);
        };
        let mut is_past = false;
        let is_wanted = |other| {
            is_past |= other == refinement;
            is_past && other != refinement
        };
        self.search_refined(code.scope(), class, from, running.original_name, is_wanted)
    }
}
