//! OpenSSL's configuration files, and the extensions that are described in their language.

use std::ptr::null_mut;

use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Cx, Gc, Native, Result, Trace, Value, methods};

use super::arguments::{Bytes, List, Maybe, Text};
use super::documents::Document;
use super::ffi::{self, Input, Owned};
use super::{Outcome, attempt, check, handle, raising};

#[derive(Trace)]
struct Config(#[trace(unsafe_skip)] Owned<ffi::CONF>);

impl Native for Config {}

/// The name of a section, and its keys and values.
type Section = (Option<String>, Vec<(Option<String>, Option<String>)>);

impl Config {
    /// A failure leaves the number of its line in `line`.
    fn parse(text: &Bytes, line: &mut std::ffi::c_long) -> Outcome<Config> {
        // SAFETY: the configuration is new, and the stream is alive.
        unsafe {
            let config = Owned::new(ffi::NCONF_new(null_mut()), ffi::NCONF_free)?;
            check(ffi::NCONF_load_bio(config.as_ptr(), Input::new(text)?.as_ptr(), line))?;
            Ok(Config(config))
        }
    }

    fn sections(&self) -> Outcome<Vec<Section>> {
        // SAFETY: the list of names is new. Its entries, and the sections, belong to the configuration.
        unsafe {
            let items = |list| (0..ffi::OPENSSL_sk_num(list)).map(move |at| ffi::OPENSSL_sk_value(list, at));
            let names = Owned::new(ffi::NCONF_get_section_names(self.0.as_ptr()), ffi::OPENSSL_sk_free)?;
            let section = |name: *mut std::ffi::c_void| {
                let entries = items(ffi::NCONF_get_section(self.0.as_ptr(), name.cast()))
                    .map(|it| &*it.cast::<ffi::CONF_VALUE>());
                (ffi::text(name.cast()), entries.map(|it| (ffi::text(it.name), ffi::text(it.value))).collect())
            };
            Ok(items(names.as_ptr()).map(section).collect())
        }
    }
}

#[methods("Kernel")]
impl Configs {
    #[method(primitive)]
    fn config_parse(cx: &mut Cx, _: Value, text: Bytes) -> Result<(Gc<Config>, Vec<Section>)> {
        // OpenSSL itself follows `.include`, and looks variables up in the environment of the process.
        host::require(cx, Grant::Files)?;
        if text.contains(&b'$') {
            host::require(cx, Grant::WholeProcess)?;
        }
        let mut line = 0;
        let config = Config::parse(&text, &mut line);
        let config = raising(cx, "ConfigError", &format!("error in line {line}"), config)?;
        let sections = raising(cx, "ConfigError", "NCONF_get_section_names", config.sections())?;
        Ok((handle(cx, config), sections))
    }

    /// `sources` has the DER or nil for the issuer's certificate, the subject's, its request and a CRL.
    #[method(primitive)]
    fn extension_new(
        cx: &mut Cx,
        _: Value,
        name: Text,
        value: Text,
        config: Maybe<Gc<Config>>,
        sources: List<Maybe<Bytes>>,
    ) -> Result<Bytes> {
        // Its policy may name a file.
        if name.to_bytes() == b"proxyCertInfo" {
            host::require(cx, Grant::Files)?;
        }
        attempt(cx, "X509::ExtensionError", &format!("{name} = {value}"), || {
            let empty = Config::parse(&Bytes(Vec::new()), &mut 0)?;
            let config = config.0.as_deref().unwrap_or(&empty).0.as_ptr();
            let mut documents = [const { None }; 4];
            for ((document, kind), source) in
                documents.iter_mut().zip([c"X509", c"X509", c"X509_REQ", c"X509_CRL"]).zip(&sources.0)
            {
                *document = source.0.as_ref().map(|der| Document::read(kind, der)).transpose()?;
            }
            let [issuer, subject, request, list] =
                documents.each_ref().map(|it| it.as_ref().map_or(null_mut(), Document::as_ptr::<u8>));
            // SAFETY: the context starts as zeros, and each source is null or of the type that its place takes.
            unsafe {
                let mut context: ffi::X509V3_CTX = std::mem::zeroed();
                ffi::X509V3_set_ctx(&mut context, issuer.cast(), subject.cast(), request.cast(), list.cast(), 0);
                ffi::X509V3_set_nconf(&mut context, config);
                let extension = ffi::X509V3_EXT_nconf(config, &mut context, name.as_ptr(), value.as_ptr());
                Document::adopt(c"X509_EXTENSION", extension)?.to_der()
            }
        })
    }
}
