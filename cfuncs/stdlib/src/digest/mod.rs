//! `digest`, on the RustCrypto hashes.

use lazuli_extensions::digest::Plugin;
use lazuli_interp::{Allocator, Class, Core, Cx, Encoding, Mutable, Native, Result, Str, Trace, Value, methods, raise};
use sha2::digest::{Digest, common::BlockSizeUser};

use crate::support::hex_digits;

trait Algorithm {
    fn add(&mut self, bytes: &[u8]);
    /// Also starts afresh.
    fn finish(&mut self) -> Vec<u8>;
    fn reset(&mut self);
    fn copy(&self) -> Box<dyn Algorithm>;
    /// The lengths of a digest and of a block.
    fn lengths(&self) -> (usize, usize);
}

impl<T: Digest + BlockSizeUser + Clone + 'static> Algorithm for T {
    fn add(&mut self, bytes: &[u8]) {
        Digest::update(self, bytes);
    }

    fn finish(&mut self) -> Vec<u8> {
        std::mem::replace(self, T::new()).finalize().to_vec()
    }

    fn reset(&mut self) {
        *self = T::new();
    }

    fn copy(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }

    fn lengths(&self) -> (usize, usize) {
        (<T as Digest>::output_size(), T::block_size())
    }
}

impl Algorithm for FromExtension {
    fn add(&mut self, bytes: &[u8]) {
        self.0.add(bytes);
    }

    fn finish(&mut self) -> Vec<u8> {
        self.0.finish()
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn copy(&self) -> Box<dyn Algorithm> {
        Box::new(FromExtension(self.0.clone()))
    }

    fn lengths(&self) -> (usize, usize) {
        self.0.lengths()
    }
}

struct FromExtension(Plugin);

fn allocate_from_extension(cx: &mut Cx, class: Class) -> Result<Value> {
    match Plugin::of(cx, class) {
        Some(plugin) => Ok(cx.new_mutable(class, Base { algorithm: Box::new(FromExtension(plugin)) }).value()),
        None => raise!(cx, NotImplementedError, "Digest::Base is an abstract class"),
    }
}

#[derive(Trace)]
struct Base {
    #[trace(unsafe_skip)]
    algorithm: Box<dyn Algorithm>,
}

impl Native for Base {}

pub fn define(cx: &mut Cx) -> Result<()> {
    // An algorithm's file may have come first, and its allocator must stay.
    if cx.find_builtin_class("Digest::Base").is_some() {
        return Ok(());
    }
    cx.define_module("Digest");
    let base = cx.define_class("Digest::Base", cx.define_class("Digest::Class", Core::Object));
    cx.set_allocator(base, Allocator::Custom(allocate_from_extension));
    cx.define_builtins(Digests::METHODS);
    cx.define_builtins(Hex::METHODS);
    Ok(())
}

fn define_algorithm<T: Algorithm + Default + 'static>(cx: &mut Cx, path: &str) -> Result<()> {
    fn allocate<T: Algorithm + Default + 'static>(cx: &mut Cx, class: Class) -> Result<Value> {
        Ok(cx.new_mutable(class, Base { algorithm: Box::new(T::default()) }).value())
    }
    define(cx)?;
    let base = cx.builtin_class("Digest::Base");
    cx.set_allocator(cx.define_class(path, base), Allocator::Custom(allocate::<T>));
    Ok(())
}

pub fn define_md5(cx: &mut Cx) -> Result<()> {
    define_algorithm::<md5::Md5>(cx, "Digest::MD5")
}

pub fn define_rmd160(cx: &mut Cx) -> Result<()> {
    define_algorithm::<ripemd::Ripemd160>(cx, "Digest::RMD160")
}

pub fn define_sha1(cx: &mut Cx) -> Result<()> {
    define_algorithm::<sha1::Sha1>(cx, "Digest::SHA1")
}

pub fn define_sha2(cx: &mut Cx) -> Result<()> {
    define_algorithm::<sha2::Sha256>(cx, "Digest::SHA256")?;
    define_algorithm::<sha2::Sha384>(cx, "Digest::SHA384")?;
    define_algorithm::<sha2::Sha512>(cx, "Digest::SHA512")
}

#[methods("Digest")]
impl Hex {
    #[method(module_function)]
    fn hexencode(cx: &mut Cx, _: Value, bytes: Str) -> Str {
        cx.string_in(
            bytes.as_bytes(cx).iter().map(|&byte| hex_digits(byte)).collect::<Vec<_>>().as_flattened(),
            Encoding::US_ASCII,
        )
    }
}

#[methods("Digest::Base")]
impl Digests {
    #[method("update", "<<")]
    fn update(cx: &mut Cx, this: Mutable<Base>, text: Str) -> Mutable<Base> {
        let (base, bytes) = this.write_with(cx, text);
        base.algorithm.add(bytes);
        this
    }

    #[method(private)]
    fn finish(cx: &mut Cx, this: Mutable<Base>) -> Str {
        let digest = this.write(cx).algorithm.finish();
        cx.string_in(&digest, Encoding::BINARY)
    }

    #[method]
    fn reset(cx: &mut Cx, this: Mutable<Base>) -> Mutable<Base> {
        this.write(cx).algorithm.reset();
        this
    }

    #[method]
    fn digest_length(cx: &mut Cx, this: Mutable<Base>) -> usize {
        this.read(cx).algorithm.lengths().0
    }

    #[method]
    fn block_length(cx: &mut Cx, this: Mutable<Base>) -> usize {
        this.read(cx).algorithm.lengths().1
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Mutable<Base>, original: Mutable<Base>) -> Result<Mutable<Base>> {
        cx.check_mutable(this.value())?;
        this.write(cx).algorithm = original.read(cx).algorithm.copy();
        Ok(this)
    }
}
