//! Joins paths: keeps what holds on all of them, and makes a block parameter for each value that differs.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::state::{Object, State};
use super::{Builder, DEAD};
use crate::hir::types::{self, Type};
use crate::hir::{BlockId, End, Id, Op, Rep};

/// One value as each incoming path has it.
type Inputs = SmallVec<[Id; 4]>;

struct Merge {
    paths: Vec<State>,
    block: BlockId,
    /// What each path passes to the block.
    arguments: Vec<Vec<Id>>,
    merged: FxHashMap<Inputs, Id>,
    objects: FxHashMap<Id, Object>,
}

impl Builder<'_> {
    pub(super) fn on<T>(&mut self, path: &mut State, work: impl FnOnce(&mut Self) -> T) -> T {
        std::mem::swap(&mut self.state, path);
        let result = work(self);
        std::mem::swap(&mut self.state, path);
        result
    }

    /// Goes on at an instruction that several paths reach.
    pub(super) fn merge_at(&mut self, pc: u32, mut paths: Vec<State>) {
        for path in paths.iter_mut().filter(|path| path.block.is_some()) {
            self.on(path, |this| this.keep_live_before(pc));
        }
        self.join(paths.into_iter().map(|path| (path, DEAD)).collect());
    }

    pub(super) fn keep_live_before(&mut self, pc: u32) {
        let frame = self.frame_mut();
        (frame.pc, frame.passes) = (pc, None);
        let flow = frame.info.flow.clone();
        self.drop_registers(|register| !flow.is_live_before(pc, register));
    }

    /// Joins the present path, which has `value`, with others.
    pub(super) fn join_with(&mut self, value: Id, mut others: Vec<(State, Id)>) -> Id {
        if others.is_empty() {
            return value;
        }
        others.push((self.take_state(), value));
        self.join(others)
    }

    /// Goes on after the paths, which have the same frames, and gives their value. With none alive, the state dies.
    pub(super) fn join(&mut self, mut paths: Vec<(State, Id)>) -> Id {
        paths.retain(|(path, _)| path.block.is_some());
        if paths.len() <= 1 {
            self.state.block = None;
            return paths.pop().map_or(DEAD, |(state, value)| (self.state = state, value).1);
        }
        let (mut paths, results): (Vec<_>, Inputs) = paths.into_iter().unzip();
        let was_joining = std::mem::replace(&mut self.is_joining, true);
        self.identify_parting_floats(&mut paths, &results);
        // Making a closure moves its frame to memory, and that may make other objects.
        let (places, slots) = loop {
            while self.agree_on_frames(&mut paths) {}
            self.agree_on_stores(&mut paths);
            self.agree_on_dead_registers(&mut paths);
            let (places, mut slots) = self.register_inputs(&paths);
            slots.extend(
                (0..paths[0].deferred.len()).map(|at| paths.iter().map(|path| path.deferred[at].value).collect()),
            );
            slots.push(results.clone());
            if !self.allocate_disagreeing(&mut paths, &slots) {
                break (places, slots);
            }
        };
        self.is_joining = was_joining;

        let is_cold = paths.iter().all(|path| path.is_cold);
        let (block, arguments) = (self.new_block(is_cold), vec![Vec::new(); paths.len()]);
        let mut merge = Merge { paths, block, arguments, merged: Default::default(), objects: Default::default() };
        let mut values: Vec<_> = slots.iter().map(|inputs| self.merge_value(&mut merge, inputs)).collect();
        let result = values.pop().unwrap_or(DEAD);
        for (path, arguments) in merge.paths.iter_mut().zip(merge.arguments) {
            self.on(path, |this| this.end_block(End::Jump(block, arguments)));
        }
        self.state = self.common_facts(merge.paths);
        let (registers, deferred) = values.split_at(places.len());
        for ((index, at), &value) in places.into_iter().zip(registers) {
            self.state.frames[index].registers[at] = value;
        }
        self.state.deferred.iter_mut().zip(deferred).for_each(|(store, &value)| store.value = value);
        self.state.objects.extend(merge.objects);
        (self.state.block, self.state.is_cold) = (Some(block), is_cold);
        result
    }

    /// A Float that becomes a block's parameter must stay the same object as where else it is held.
    fn identify_parting_floats(&mut self, paths: &mut [State], results: &Inputs) {
        let (_, mut slots) = self.register_inputs(paths);
        slots.push(results.clone());
        slots.retain(|inputs| inputs.iter().any(|&id| id != inputs[0]));
        for (index, path) in paths.iter_mut().enumerate() {
            if slots.iter().any(|inputs| self.may_lack_identity(inputs[index])) {
                let may_part = |id| slots.iter().any(|inputs| inputs[index] == id);
                self.on(path, |this| this.identify_shared_floats(results[index], may_part));
            }
        }
    }

    /// A frame that is in memory on one path is so on all. Says whether any had to be moved.
    fn agree_on_frames(&mut self, paths: &mut [State]) -> bool {
        let differs = |&index: &usize| {
            paths.iter().any(|path| path.frames[index].is_in_memory != paths[0].frames[index].is_in_memory)
        };
        let Some(index) = (0..paths[0].frames.len()).find(differs) else { return false };
        paths.iter_mut().for_each(|path| self.on(path, |this| this.move_to_memory(index)));
        true
    }

    /// A register that one path has dropped is dropped on all.
    fn agree_on_dead_registers(&mut self, paths: &mut [State]) {
        let top = paths[0].frames.len() - 1;
        let is_dead = |at: usize| paths.iter().any(|path| path.frames[top].registers[at] == DEAD);
        let dead: Vec<_> = (0..paths[0].frames[top].registers.len()).map(is_dead).collect();
        for path in paths {
            self.on(path, |this| this.drop_registers(|register| dead[usize::from(register)]));
        }
    }

    /// The frame and number of each register that may differ, and its inputs.
    fn register_inputs(&self, paths: &[State]) -> (Vec<(usize, usize)>, Vec<Inputs>) {
        let (mut places, mut slots) = (Vec::new(), Vec::new());
        for (index, frame) in paths[0].frames.iter().enumerate() {
            for (at, &first) in frame.registers.iter().enumerate() {
                let inputs = || paths.iter().map(|path| path.frames[index].registers[at]);
                if first != DEAD && (inputs().any(|id| id != first) || self.node(first).op == Op::Virtual) {
                    places.push((index, at));
                    slots.push(if inputs().any(|id| id == DEAD) { Inputs::new() } else { inputs().collect() });
                }
            }
        }
        (places, slots)
    }

    fn resolved(path: &State, id: Id) -> Id {
        if let Some(&Object::Allocated(cell)) = path.objects.get(&id) { cell } else { id }
    }

    /// The fields of objects that are virtual and alike on every path.
    fn fields_in_common<'s>(paths: &'s [State], inputs: &[Id]) -> Option<Vec<Inputs>> {
        let object = |(path, id): (&'s State, &Id)| {
            if let Object::Virtual(form, fields) = path.objects.get(id)? { Some((*form, fields)) } else { None }
        };
        let all: Vec<_> = paths.iter().zip(inputs).map(object).collect::<Option<_>>()?;
        let (form, first) = all.first()?;
        let are_alike = all.iter().all(|(other, fields)| other == form && fields.len() == first.len());
        are_alike.then(|| (0..first.len()).map(|index| all.iter().map(|(_, fields)| fields[index]).collect()).collect())
    }

    /// Objects stay virtual if they are alike, and each is paired with the same partners wherever it is referred to.
    /// Allocates the others, and says whether there were any.
    fn allocate_disagreeing(&mut self, paths: &mut [State], slots: &[Inputs]) -> bool {
        let mut partners: FxHashMap<(usize, Id), Inputs> = FxHashMap::default();
        let (mut work, mut has_allocated) = (slots.to_vec(), false);
        while let Some(inputs) = work.pop() {
            if !paths.iter().zip(&inputs).any(|(path, id)| matches!(path.objects.get(id), Some(Object::Virtual(..)))) {
                continue;
            }
            if partners.get(&(0, inputs[0])) == Some(&inputs) {
                continue;
            }
            let is_new = inputs.iter().enumerate().all(|(index, &id)| !partners.contains_key(&(index, id)));
            let keep_identity =
                inputs.iter().all(|&id| id == inputs[0]) || !inputs.iter().any(|&id| self.is_borrowed(id));
            match Self::fields_in_common(paths, &inputs).filter(|_| is_new && keep_identity) {
                Some(fields) => {
                    partners.extend(inputs.iter().enumerate().map(|(index, &id)| ((index, id), inputs.clone())));
                    work.extend(fields);
                }
                None => {
                    for (path, &id) in paths.iter_mut().zip(&inputs).filter(|(path, id)| path.objects.contains_key(id))
                    {
                        self.on(path, |this| {
                            this.tagged(id);
                            this.adopt_identified_floats();
                        });
                    }
                    has_allocated = true;
                }
            }
        }
        has_allocated
    }

    fn merge_value(&mut self, merge: &mut Merge, inputs: &[Id]) -> Id {
        let inputs: Inputs = merge.paths.iter().zip(inputs).map(|(path, &id)| Self::resolved(path, id)).collect();
        let Some(&first) = inputs.first() else { return DEAD };
        let is_same = inputs.iter().all(|&id| id == first);
        if is_same && self.node(first).op != Op::Virtual {
            return first;
        }
        if let Some(&known) = merge.merged.get(&inputs) {
            return known;
        }
        if let (Some(fields), Some(&Object::Virtual(form, _))) =
            (Self::fields_in_common(&merge.paths, &inputs), merge.paths[0].objects.get(&first))
        {
            let object = if is_same { first } else { self.new_virtual_node(form) };
            merge.merged.insert(inputs, object);
            let fields = fields.iter().map(|inputs| self.merge_value(merge, inputs)).collect();
            merge.objects.insert(object, Object::Virtual(form, fields));
            return object;
        }
        let each = merge.paths.iter_mut().zip(&inputs).map(|(path, &id)| self.on(path, |this| this.type_of(id)));
        let known = each.reduce(Type::union).unwrap_or(Type::ANY);
        if let Some(only) = known.only_value() {
            return self.constant(only);
        }
        let rep = if self.node(first).rep == Rep::Word { Rep::Word } else { Self::rep_for(known) };
        let phi = self.new_phi(merge.block, rep, known);
        for ((path, arguments), &id) in merge.paths.iter_mut().zip(&mut merge.arguments).zip(&inputs) {
            arguments.push(self.on(path, |this| this.in_rep(id, rep)));
        }
        merge.merged.insert(inputs, phi);
        phi
    }

    pub(super) fn rep_for(known: Type) -> Rep {
        match known.kinds {
            types::FLOAT => Rep::Float,
            _ if known.is(types::TRUE | types::FALSE) => Rep::Bool,
            _ => Rep::Tagged,
        }
    }

    pub(super) fn in_rep(&mut self, id: Id, rep: Rep) -> Id {
        match rep {
            Rep::Float => {
                let float = self.unboxed(id);
                self.float_for_block(float)
            }
            Rep::Bool => self.is_truthy(id),
            _ => self.tagged(id),
        }
    }

    pub(super) fn new_phi(&mut self, block: BlockId, rep: Rep, known: Type) -> Id {
        let phi = self.graph.add(Op::Phi, rep, &[], known);
        self.graph.block(block).parameters.push(phi);
        phi
    }

    /// A node that every path knows of dominates them all.
    fn common_facts(&self, mut paths: Vec<State>) -> State {
        let mut common = paths.swap_remove(0);
        for path in &paths {
            common.facts.retain(|key, known| path.facts.get(key) == Some(known));
            common
                .narrowed
                .retain(|id, known| path.narrowed.get(id).inspect(|&&other| *known = known.union(other)).is_some());
            common.objects.retain(|id, object| matches!((&*object, path.objects.get(id)), (Object::Allocated(one), Some(Object::Allocated(two))) if one == two));
            common.snapshot = common.snapshot.filter(|&own| path.snapshot == Some(own));
        }
        common
    }
}
