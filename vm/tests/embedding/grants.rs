//! Grants of some folders, some hosts and a time zone. All that a script names is the test's own.

use std::io::{Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use lazuli::{FolderAccess, Result, Vm};

use crate::{failure, scratch};

/// `$ro` is read-only and `$rw` writable. `$out` is beside them, and each has links into it.
fn with_folders(name: &str) -> Result<(Vm, PathBuf)> {
    let top = scratch(name);
    for folder in ["ro", "rw", "rw-out"].map(|it| top.join(it)) {
        std::fs::create_dir_all(folder.join("inner"))?;
        std::fs::write(folder.join("file.rb"), "LOADED = __FILE__")?;
        symlink("../rw-out/file.rb", folder.join("up.rb"))?;
        symlink(top.join("rw-out"), folder.join("absolute"))?;
        symlink("../rw-out/new", folder.join("dangling"))?;
        symlink("../file.rb", folder.join("inner/back"))?;
    }
    let builder = Vm::builder().grant_folder(top.join("ro"), FolderAccess::ReadOnly);
    let vm = builder.grant_folder(top.join("rw"), FolderAccess::Writable).build()?;
    for (variable, folder) in [("$ro", "ro"), ("$rw", "rw"), ("$out", "rw-out")] {
        vm.set_global(variable, top.join(folder).to_str())?;
    }
    Ok((vm, top))
}

#[track_caller]
fn assert_refused(vm: &Vm, source: &str) {
    let error = failure(vm, source);
    assert_eq!(error.class_name(), "SecurityError", "{source}: {error}");
}

const READS: &[&str] = &[
    "File.read(PATH)",
    "IO.sysopen(PATH, File::NONBLOCK)",
    "File.exist?(PATH)",
    "File.stat(PATH)",
    "File.readable?(PATH)",
    "File.realpath(PATH)",
    "File.open($ro + '/file.rb').reopen(PATH)",
    "IO.copy_stream(PATH, $stdout)",
];

const WRITES: &[&str] = &[
    "File.write(PATH, 'changed')",
    "File.open(PATH, 'a')",
    "File.open(PATH, File::RDONLY | File::TRUNC)",
    "File.truncate(PATH, 0)",
    "File.chmod(0o600, PATH)",
    "File.chown(nil, nil, PATH)",
    "File.utime(0, 0, PATH)",
];

const CHANGES_OF_NAMES: &[&str] = &[
    "File.delete(PATH)",
    "File.rename(PATH, $rw + '/taken')",
    "File.rename($rw + '/file.rb', PATH)",
    "File.link(PATH, $rw + '/second')",
    "File.symlink('x', PATH + '2')",
    "File.write(PATH + '2', '')",
    "File.mkfifo(PATH + '2')",
    "File.lutime(0, 0, PATH)",
    "Dir.mkdir(PATH + '2')",
];

#[test]
fn no_path_leads_out_of_a_folder() -> Result<()> {
    let (vm, top) = with_folders("leaving")?;
    let through_folders = [
        "$out + '/file.rb'",
        "$rw + '/../rw-out/file.rb'",
        "$rw + '/absolute/file.rb'",
        "$rw + '/inner/../../rw-out/file.rb'",
    ];
    for path in through_folders {
        for source in [READS, WRITES, CHANGES_OF_NAMES, &["File.lstat(PATH)", "File.readlink(PATH)"]].concat() {
            assert_refused(&vm, &source.replace("PATH", path));
        }
    }
    for source in [READS, WRITES].concat() {
        assert_refused(&vm, &source.replace("PATH", "$rw + '/up.rb'"));
    }
    let others = [
        "File.write($rw + '/dangling', '')",
        "File.lstat($rw + '/absolute/')",
        "Dir.children($rw + '/..')",
        "Dir.children($rw + '/absolute')",
        "Dir.rmdir($rw + '/..')",
        "File.symlink($out, $rw + '/new')",
        "File.symlink('../rw-out', $rw + '/new')",
        "Dir.chdir($rw)",
        "Lazuli.profile($out + '/new.html') { }",
    ];
    others.iter().for_each(|source| assert_refused(&vm, source));
    for source in ["require $out + '/file'", "load $rw + '/up.rb'", "$: << $out; require 'file'"] {
        assert_eq!(failure(&vm, source).class_name(), "LoadError", "{source}");
    }
    let globs = "Dir.glob([$rw + '/../*', $rw + '/absolute/*', $out + '/file.rb', $rw + '/*/file.rb']) + Dir.glob('*', base: $out)";
    assert_eq!(vm.eval::<Vec<String>>(globs)?, [""; 0]);
    assert_eq!(std::fs::read_to_string(top.join("rw-out/file.rb"))?, "LOADED = __FILE__");
    assert_eq!(top.join("rw-out").read_dir()?.count(), 5);
    Ok(())
}

#[test]
fn a_read_only_folder_can_be_read_and_not_changed() -> Result<()> {
    let (vm, top) = with_folders("reading")?;
    for source in
        [WRITES, CHANGES_OF_NAMES, &["File.open(PATH).chmod(0o600)", "File.open(PATH).chown(nil, nil)"]].concat()
    {
        assert_refused(&vm, &source.replace("PATH", "$ro + '/file.rb'"));
    }
    let source = "require $ro + '/file'
        [File.read($ro + '/inner/back'), File.readlink($ro + '/up.rb'), Dir.children($ro).sort, Dir.glob('**/*.rb', base: $ro),
         File.writable?($ro + '/file.rb'), File.exist?($ro + '/none/x'), File.symlink?($ro + '/absolute'), File.lstat($ro).directory?].inspect";
    let expected = r#"["LOADED = __FILE__", "../rw-out/file.rb", ["absolute", "dangling", "file.rb", "inner", "up.rb"], ["file.rb", "up.rb"], false, false, true, true]"#;
    assert_eq!(vm.eval::<String>(source)?, expected);
    assert_eq!(vm.eval::<String>("LOADED")?, top.join("ro/file.rb").to_string_lossy());
    assert_eq!(
        vm.eval::<String>("File.realpath($ro + '/inner/back')")?,
        top.join("ro/file.rb").canonicalize()?.to_string_lossy()
    );
    assert_eq!(failure(&vm, "File.read($ro + '/none')").class_name(), "Errno::ENOENT");
    assert_eq!(failure(&vm, "File.read($ro + '/file.rb/')").class_name(), "Errno::ENOTDIR");
    Ok(())
}

#[test]
fn a_writable_folder_works_as_any() -> Result<()> {
    let (vm, top) = with_folders("writing")?;
    let source = "require 'fileutils'; require 'tempfile'
        FileUtils.mkdir_p($rw + '/a/b'); FileUtils.cp($ro + '/file.rb', $rw + '/a/b/copy')
        File.symlink('b/copy', $rw + '/a/link'); File.write($rw + '/a/link', '!', mode: 'a')
        File.rename($rw + '/a/b/copy', $rw + '/moved'); File.open($rw + '/moved') { it.chmod(0o600) }
        Tempfile.create('t', $rw) { it.write(1) }; FileUtils.rm_r($rw + '/a'); File.delete($rw + '/up.rb')
        [File.read($rw + '/moved'), File.stat($rw + '/moved').mode.to_s(8), Dir.children($rw).sort.join(' ')]";
    assert_eq!(
        vm.eval::<[String; 3]>(source)?,
        ["LOADED = __FILE__!", "100600", "absolute dangling file.rb inner moved"]
    );
    assert_eq!(failure(&vm, "File.open($rw + '/moved', 'wx')").class_name(), "Errno::EEXIST");
    assert_eq!(failure(&vm, "Dir.mkdir($rw)").class_name(), "Errno::EEXIST");
    assert!(top.join("rw-out/file.rb").exists());
    let missing = Vm::builder().grant_folder(top.join("none"), FolderAccess::ReadOnly).build().unwrap_err();
    assert!(missing.message().contains("none: No such file"), "{missing}");
    Ok(())
}

#[test]
fn only_the_granted_hosts_and_ports_are_reached() -> Result<()> {
    let (granted, other) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
    let datagrams = UdpSocket::bind("127.0.0.1:0")?;
    let [port, other_port, udp_port] =
        [granted.local_addr()?, other.local_addr()?, datagrams.local_addr()?].map(|it| it.port());
    let vm = Vm::builder().grant_host("LocalHost", port..=port).build()?;
    vm.eval::<()>(&format!(
        "require 'socket'; require 'net/http'; $port, $other, $udp = {port}, {other_port}, {udp_port}"
    ))?;
    // The address is granted only once the name has led to it.
    assert_refused(&vm, "TCPSocket.new('127.0.0.1', $port)");
    let server = std::thread::spawn(move || {
        let mut stream = granted.accept()?.0;
        _ = stream.read(&mut [0; 4096])?;
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")
    });
    assert_eq!(vm.eval::<String>("Net::HTTP.get('localhost', '/', $port)")?, "hi");
    server.join().unwrap()?;
    let refused = [
        "TCPSocket.new('127.0.0.1', $other)",
        "TCPSocket.new('::ffff:127.0.0.1', $other)",
        "UDPSocket.new.send('x', 0, '127.0.0.1', $udp)",
        "UDPSocket.new.sendmsg('x', 0, Socket.sockaddr_in($udp, '127.0.0.1'))",
        "UDPSocket.new.bind('127.0.0.1', 0)",
        "UDPSocket.new.setsockopt(:IP, :TTL, 1)",
        "Socket.new(:INET, :RAW)",
        "Socket.gethostname",
        "TCPServer.new('127.0.0.1', 0)",
    ];
    refused.iter().for_each(|source| assert_refused(&vm, source));

    let vm = Vm::builder().grant_host("127.0.0.1", udp_port..=udp_port).build()?;
    vm.eval::<()>(&format!("require 'socket'; UDPSocket.new.send('ping', 0, '127.0.0.1', {udp_port})"))?;
    assert_eq!(datagrams.recv(&mut [0; 8])?, 4);
    assert_refused(&vm, "Addrinfo.ip('localhost')");
    Ok(())
}

#[test]
fn each_vm_has_its_own_time_zone() -> Result<()> {
    let [east, west] = ["JST-9", "EST5EDT,M3.2.0,M11.1.0"].map(|zone| Vm::builder().time_zone(zone).build().unwrap());
    let source = "[Time.at(1_720_000_000), Time.local(2024, 1, 15, 12), Time.local(2024, 3, 10, 2, 30), Time.at(1 << 56)].map { it.strftime('%H:%M %Z') }";
    assert_eq!(east.eval::<Vec<String>>(source)?[..3], ["18:46 JST", "12:00 JST", "02:30 JST"]);
    assert_eq!(west.eval::<Vec<String>>(source)?[..3], ["05:46 EDT", "12:00 EST", "03:30 EDT"]);
    for name in ["Nowhere/Land", "/dev/null", "../zoneinfo/UTC", ""] {
        assert_eq!(Vm::builder().time_zone(name).build().unwrap_err().class_name(), "ArgumentError", "{name}");
    }
    if std::path::Path::new("/usr/share/zoneinfo/Europe/London").exists() {
        let vm = Vm::builder().time_zone("Europe/London").build()?;
        assert_eq!(vm.eval::<String>("Time.at(0).inspect")?, "1970-01-01 01:00:00 +0100");
    }
    Ok(())
}
