//! What a script can reach, with and without grants. Whatever it names is in a folder of the test's own.

use std::os::fd::AsRawFd;

use lazuli::{ErrorKind, Grant, Result, Vm};

use crate::{Log, assert_raises, failure, scratch};

const FILES: &[&str] = &[
    "File.read($file)",
    "File.write($file, 'changed')",
    "File.open($file)",
    "IO.sysopen($file)",
    "IO.readlines($file)",
    "File.exist?($file)",
    "File.stat($file)",
    "File.realpath($file)",
    "File.expand_path('x')",
    "File.delete($file)",
    "File.rename($file, $file + '2')",
    "File.chmod(0o600, $file)",
    "Dir.children($folder)",
    "Dir.glob($folder + '/*')",
    "Dir.mkdir($folder + '/new')",
    "Dir.pwd",
    "Dir.home",
    "IO.pipe",
    "require 'etc'; Etc.getpwuid(0)",
    "ARGV << $file; ARGF.read",
];

const PROCESSES: &[&str] = &[
    "system('true')",
    "`true`",
    "spawn('true')",
    "Process.kill(0, $$)",
    "Process.uid",
    "Process.getrlimit(:CORE)",
    "Dir.chdir('.')",
    "File.umask",
];

const NETWORK: &[&str] = &[
    "require 'socket'; TCPServer.new('127.0.0.1', 0)",
    "UDPSocket.new",
    "UNIXSocket.pair",
    "Addrinfo.ip('127.0.0.1')",
    "Socket.gethostname",
];

const NEVER: &[&str] = &["fork {}", "exec('/nonexistent')", "IO.for_fd($fd)", "File.new($fd)", "Dir.for_fd($fd)"];

fn assert_refused(name: &str, grants: &[Grant], sources: &[&str]) -> Result<()> {
    let vm = grants.iter().fold(Vm::builder(), |builder, &grant| builder.grant(grant)).build()?;
    let (folder, file) = (scratch(name), scratch(name).join("secret.rb"));
    std::fs::write(&file, "$leaked = true")?;
    let open = std::fs::File::open(&file)?;
    vm.set_global("$folder", folder.to_str())?;
    vm.set_global("$file", file.to_str())?;
    vm.set_global("$fd", open.as_raw_fd())?;
    for source in sources {
        assert_eq!(failure(&vm, source).class_name(), "SecurityError", "{source}");
    }
    if !grants.contains(&Grant::Files) {
        for source in ["require $file", "load $file", "$: << $folder; require 'secret'"] {
            assert_eq!(failure(&vm, source).class_name(), "LoadError", "{source}");
        }
    }
    drop(vm);
    assert_eq!((std::io::read_to_string(open)?, folder.read_dir()?.count()), ("$leaked = true".into(), 1));
    Ok(())
}

#[test]
fn nothing_is_granted_by_default() -> Result<()> {
    assert_refused("none", &[], &[FILES, PROCESSES, NETWORK, NEVER, &["trap('USR2') {}"]].concat())
}

#[test]
fn a_socket_in_a_folder_needs_both_grants() -> Result<()> {
    let sources = ["require 'socket'; UNIXServer.new($folder + '/s')", "UNIXSocket.new($folder + '/s')"];
    assert_refused("network", &[Grant::Network], &sources)?;
    assert_refused("files", &[Grant::Files], &sources)
}

#[test]
fn only_a_guests_own_descriptors_pass_through_a_socket() -> Result<()> {
    let forged = [
        "require 'socket'; UNIXSocket.pair[0].send_io($fd)",
        "UNIXSocket.pair[0].sendmsg('x', 0, nil, Socket::AncillaryData.int(:UNIX, :SOCKET, :RIGHTS, $fd))",
    ];
    assert_refused("rights", &[Grant::Network, Grant::Files], &forged)?;
    let source =
        "require 'socket'; a, b = UNIXSocket.pair; a.send_io(a); b.recv_io(UNIXSocket).write('own'); b.recv(3)";
    assert_eq!(Vm::builder().grant(Grant::Network).build()?.eval::<String>(source)?, "own");
    Ok(())
}

#[cfg(feature = "openssl")]
#[test]
fn openssl_reaches_nothing_without_its_grant() -> Result<()> {
    let files = [
        "require 'openssl'; OpenSSL::X509::Store.new.add_file($file)",
        "OpenSSL::X509::Store.new.add_path($folder)",
        "OpenSSL::X509::Certificate.load_file($file)",
        "OpenSSL::SSL::SSLContext.new.tap { it.ca_file = $file }.setup",
        "OpenSSL::Config.parse('.include ' + $file)",
        "OpenSSL::X509::ExtensionFactory.new.create_ext('proxyCertInfo', 'language:id-ppl-anyLanguage,policy:file:' + $file)",
        "OpenSSL::Random.write_random_file($file)",
    ];
    assert_refused("openssl-files", &[Grant::Network], &files)?;
    let process = [
        "require 'openssl'; OpenSSL::Provider.load('null')",
        "OpenSSL::ASN1::ObjectId.register('1.2.3.4.5.6', 'short', 'long')",
        "OpenSSL::Config.parse('home = $ENV::HOME')",
        "OpenSSL::SSL::SSLSocket.open('127.0.0.1', 0)",
    ];
    assert_refused("openssl-process", &[Grant::Files], &process)?;
    let source =
        "require 'openssl'; key = OpenSSL::PKey.generate_key('ED25519'); key.verify(nil, key.sign(nil, 'a'), 'a')";
    assert!(Vm::new()?.eval::<bool>(source)?);
    Ok(())
}

#[test]
fn gems_are_looked_for_only_with_files() -> Result<()> {
    let home = scratch("gems");
    for (file, text) in [("specifications/leaf-1.0.gemspec", ""), ("gems/leaf-1.0/lib/leaf.rb", "LEAF = 1")] {
        std::fs::create_dir_all(home.join(file).with_file_name(""))?;
        std::fs::write(home.join(file), text)?;
    }
    let builder = || Vm::builder().env("GEM_HOME", home.to_str().expect("the path is text"));
    assert_raises(&builder().build()?, "require 'leaf'", "LoadError", "cannot load such file -- leaf");
    let vm = builder().grant(Grant::Files).build()?;
    assert_eq!(vm.eval::<i64>("require 'leaf'; LEAF")?, 1);
    let advice: String = vm.eval("begin; require 'twig'; rescue LoadError => e; e.detailed_message; end")?;
    assert!(advice.contains("gem install twig") && advice.contains(&*home.to_string_lossy()), "{advice}");
    Ok(())
}

#[test]
fn built_in_libraries_load_without_grants() -> Result<()> {
    let names = "English base64 bigdecimal/util date delegate erb etc forwardable io/console monitor ostruct rbconfig \
                 rubygems securerandom singleton socket stringio time timeout tmpdir";
    let source = format!("%w[{names}].each {{ require it }}; ERB.new('<%= Date.new(2000) + 1.to_d %>').result");
    assert_eq!(Vm::new()?.eval::<String>(&source)?, "2000-01-02");
    Ok(())
}

#[test]
fn one_grant_does_not_give_another() -> Result<()> {
    assert_refused("others", &[Grant::Files, Grant::Environment, Grant::Network, Grant::Signals], PROCESSES)?;
    assert_refused("all", &[Grant::Files, Grant::Processes, Grant::Environment, Grant::Network, Grant::Signals], NEVER)
}

#[test]
fn granted_files_and_processes_work() -> Result<()> {
    let vm = Vm::builder().grant(Grant::Files).grant(Grant::Processes).env("WORD", "hi").build()?;
    vm.set_global("$file", scratch("granted").join("lib.rb").to_str())?;
    assert_eq!(
        vm.eval::<i64>("File.write($file, 'N = 4'); require $file; N + IO.new(IO.sysopen($file)).read.size")?,
        9
    );
    assert_eq!(vm.eval::<String>("`echo $WORD`")?, "hi\n");
    vm.set_time_limit(Some(std::time::Duration::from_millis(30)))?;
    assert_eq!(failure(&vm, "reader, $writer = IO.pipe; reader.read").kind(), ErrorKind::TimeLimit);
    Ok(())
}

#[test]
fn the_environment_is_the_vms_own() -> Result<()> {
    assert_eq!(Vm::new()?.eval::<usize>("ENV.size")?, 0);
    let vm = Vm::builder().grant(Grant::Environment).build()?;
    assert_eq!(vm.eval::<usize>("ENV.size")?, std::env::vars_os().count());
    assert_eq!(vm.eval::<String>("ENV['LAZULI_SET_BY_SCRIPT'] = 'x'; ENV['LAZULI_SET_BY_SCRIPT']")?, "x");
    assert_eq!(std::env::var_os("LAZULI_SET_BY_SCRIPT"), None);
    Ok(())
}

#[test]
fn one_vm_at_a_time_has_the_signals() -> Result<()> {
    let build = || Vm::builder().grant(Grant::Signals).grant(Grant::Processes).build();
    let source = "trap('WINCH') { $caught = true }.tap { Process.kill('WINCH', $$); sleep 0.001 until $caught }";
    let (first, second) = (build()?, build()?);
    let before: String = first.eval(source)?;
    assert_raises(&second, source, "SecurityError", "another VM of this process has the signals");
    drop(first);
    assert_eq!(second.eval::<String>(source)?, before);
    Ok(())
}

#[test]
fn exit_ends_only_the_script() -> Result<()> {
    let vm = Vm::builder().stderr(std::io::sink()).build()?;
    for (source, status) in
        [("exit", 0), ("abort 'no'", 1), ("begin; exit!(7); ensure; $ran = 1; end", 7), ("Thread.exit", 0)]
    {
        assert_eq!(failure(&vm, source).kind(), ErrorKind::Exit(status), "{source}");
    }
    assert!(!vm.eval::<bool>("$ran")?);
    Ok(())
}

#[test]
fn the_standard_streams_are_the_hosts() -> Result<()> {
    let (output, errors) = (Log::default(), Log::default());
    let vm = Vm::builder().stdin(&b"one\ntwo"[..]).stdout(output.clone()).stderr(errors.clone()).build()?;
    vm.eval::<()>("STDOUT.sync = false; p gets, STDIN.read, STDOUT.tty?; STDOUT.syswrite('é'); warn 'careful'")?;
    assert_eq!((&*output.take(), &*errors.take()), ("\"one\\n\"\n\"two\"\nfalse\né", "careful\n"));
    assert_eq!(Vm::new()?.eval::<Option<String>>("gets")?, None);
    let (reader, writer) = std::io::pipe()?;
    drop(reader);
    assert_eq!(failure(&Vm::builder().stdout(writer).build()?, "puts 1").class_name(), "IOError");
    Ok(())
}

#[test]
fn the_host_supplies_what_is_required() -> Result<()> {
    let asked = Log::default();
    let log = asked.clone();
    let loader = move |name: &str| {
        log.add(&format!("{name} "));
        match name {
            "app/main" => Ok(Some("require_relative '../lib/./util'; require 'app/main'".into())),
            "lib/util" => Ok(Some("$loads = ($loads || 0) + 1".into())),
            "broken" => Err(std::io::Error::other("no database")),
            _ => Ok(None),
        }
    };
    let vm = Vm::builder().loader(loader).build()?;
    assert_eq!(
        vm.eval::<[bool; 3]>("[require('app/main'), require('lib/util.rb'), load('lib/util.rb')]")?,
        [true, false, true]
    );
    assert_eq!((vm.global::<i64>("$loads")?, &*asked.take()), (2, "app/main lib/util lib/util "));
    assert_raises(&vm, "require 'broken'", "LoadError", "cannot load such file -- broken (no database)");
    assert_raises(&vm, "require 'a/../../up'", "LoadError", "cannot load such file -- a/../../up");
    assert_eq!(asked.take(), "broken ");
    assert_eq!(vm.eval::<String>("require 'stringio'; StringIO.new('built in').read")?, "built in");
    Ok(())
}
