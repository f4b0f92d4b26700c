//! Holds `gitignore` to what `git ls-files` lists, in real repositories.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use skybridge_base::{Service, Time};

use super::memory::noise;
use crate::*;

/// A folder that is also the user's home.
struct Sandbox(PathBuf);

impl Drop for Sandbox {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).unwrap();
    }
}

impl Sandbox {
    fn new(name: &str) -> Self {
        let path =
            std::env::temp_dir().join(format!("skybridge-git-{}-{name}", std::process::id()));
        fs::create_dir(&path).unwrap();
        Self(path.canonicalize().unwrap())
    }

    fn write(&self, path: &str, content: &str) {
        fs::create_dir_all(self.0.join(path).parent().unwrap()).unwrap();
        fs::write(self.0.join(path), content).unwrap();
    }

    fn touch(&self, paths: &str) {
        paths.split(' ').for_each(|path| self.write(path, ""));
    }

    /// The arguments are parted by `|` if it is there, or else by spaces.
    fn git(&self, folder: &str, args: &str) -> String {
        let output = Command::new("git")
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs([("HOME", &*self.0), ("GIT_CONFIG_NOSYSTEM", Path::new("1"))])
            .args(["--literal-pathspecs", "-c", "user.name=a", "-c", "user.email=a@example.org"])
            .args(args.split(if args.contains('|') { '|' } else { ' ' }))
            .current_dir(self.0.join(folder))
            .output()
            .unwrap();
        assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Git names a repository inside another only as a whole, so that one is asked in turn.
    fn listed_by_git(&self, folder: &str) -> BTreeSet<String> {
        let listed = self.git(folder, "ls-files -z --cached --others --exclude-standard");
        let paths = listed.split_terminator('\0').map(|path| format!("{folder}/{path}"));
        let expand = |path: String| {
            if self.0.join(&path).is_dir() {
                self.listed_by_git(path.trim_end_matches('/'))
            } else {
                [path].into()
            }
        };
        paths.flat_map(expand).collect()
    }

    /// The files that a sender keeps of these.
    fn sent(&self, chosen: &[&str]) -> BTreeSet<String> {
        let environment = [format!("HOME={}", self.0.display()), "GIT_CONFIG_NOSYSTEM=1".into()];
        let environment = environment.map(|pair| pair.into_bytes().into()).into();
        let config = SenderConfig { gitignore: true, environment, ..SenderConfig::default() };
        let mut sender = Sender::new(config);
        let (mut paths, mut sent) = (Vec::<PathBuf>::new(), BTreeSet::new());
        while let Some(output) = sender.poll() {
            let input = match output {
                SenderOutput::List { folder, .. } => {
                    let first = paths.len();
                    match folder.map(|id| paths[id as usize].read_dir().unwrap()) {
                        Some(names) => paths.extend(names.map(|it| it.unwrap().path())),
                        None => paths.extend(chosen.iter().map(|path| self.0.join(path))),
                    }
                    let describe = |id: usize| entry(id, &paths[id], folder.is_none());
                    let entries = (first..paths.len()).map(describe).collect();
                    sender.handle(Time(0), SenderInput::Entries { entries }).unwrap();
                    SenderInput::Listed { error: None }
                }
                SenderOutput::Fetch { path, .. } => {
                    let path = Path::new(OsStr::from_bytes(&path));
                    let real_path = path.canonicalize().ok().map(|it| bytes_of(&it));
                    let content = fs::read(path).unwrap_or_default();
                    SenderInput::Fetched { file: Fetched { real_path, content, error: None } }
                }
                // Every file is listed as unallocated, so the end of each one that is kept is read.
                SenderOutput::Read { ranges } if ranges[0].length == 2 => {
                    let path = |it: &SourceRange| paths[it.id as usize].strip_prefix(&self.0);
                    sent.extend(ranges.iter().map(|it| path(it).unwrap().display().to_string()));
                    let parts = vec![ReadPart { length: 1, ..ReadPart::default() }; ranges.len()];
                    SenderInput::Read { result: ReadResult { data: vec![0; ranges.len()], parts } }
                }
                SenderOutput::Read { ranges } => {
                    let data = fs::read(&paths[ranges[0].id as usize]).unwrap();
                    let parts = vec![ReadPart { length: data.len() as u32, ..ReadPart::default() }];
                    SenderInput::Read { result: ReadResult { data, parts } }
                }
                _ => continue,
            };
            if let Err(failure) = sender.handle(Time(0), input) {
                assert!(failure.message.contains("nothing to send"), "{failure}");
            }
        }
        sent
    }

    #[track_caller]
    fn expect(&self, folder: &str, names: &str) {
        let expected: BTreeSet<_> = names.split(' ').map(|it| format!("{folder}/{it}")).collect();
        assert_eq!(self.listed_by_git(folder), expected, "git");
        assert_eq!(self.sent(&[folder]), expected, "the sender");
    }
}

fn bytes_of(path: &Path) -> Vec<u8> {
    path.as_os_str().as_bytes().into()
}

fn entry(id: usize, path: &Path, is_chosen: bool) -> SourceEntry {
    let target = path.canonicalize().ok().filter(|_| path.is_symlink());
    SourceEntry {
        id: id as u32,
        name: path.file_name().unwrap().to_str().unwrap().into(),
        raw_name: None,
        kind: if path.is_dir() { FileKind::Folder } else { FileKind::File },
        stamp: FileStamp { size: 1000, ..FileStamp::default() },
        mode: None,
        unallocated: true,
        path: if is_chosen { Some(path) } else { target.as_deref() }.map(bytes_of),
        target: None,
        identity: None,
        error: None,
    }
}

#[test]
fn every_list_above_a_folder_holds_and_tracked_files_stay() {
    let home = Sandbox::new("lists");
    home.git("", "init -q r");
    home.touch("r/d/a r/d/secret.env r/d/parent r/d/global r/d/out/tracked r/d/out/new r/d/kept");
    home.write(".config/git/ignore", "global\nkept");
    home.write("r/.git/info/exclude", "*.env\n!kept");
    home.write("r/.gitignore", "/d/parent\nout/\n./a\na\\");
    home.git("r", "add -f d/out/tracked");
    home.expect("r/d", "a kept out/tracked");
    home.expect("r/d/out", "tracked");
    let by_star = home.sent(&["r/d/a", "r/d/secret.env", "r/d/parent", "r/d/out", "r/.git"]);
    assert_eq!(Vec::from_iter(by_star), ["r/d/a", "r/d/out/tracked"]);
}

#[test]
fn a_worktree_a_submodule_and_a_nested_repository_have_their_own_rules() {
    let home = Sandbox::new("nested");
    for name in ["r", "lib", "r/nested", "r/hidden"] {
        home.git("", &format!("init -q {name}"));
        home.write(&format!("{name}/t.o"), "");
        home.git(name, "add t.o");
        home.git(name, "commit -qm a");
    }
    home.git("r", "worktree add -q ../w");
    home.git("r", "-c protocol.file.allow=always submodule add -q ../lib sub");
    home.write("r/.git/info/exclude", "*.o\nhidden\nsub");
    home.write("r/.git/modules/sub/info/exclude", "x");
    home.write("r/nested/.git/info/exclude", "x");
    home.touch("w/u.o w/x r/u.o r/nested/u.o r/nested/x r/sub/u.o r/sub/x");
    home.expect("w", "t.o x");
    home.expect("r", ".gitmodules t.o nested/t.o nested/u.o sub/t.o sub/u.o");
    home.expect("r/hidden", "t.o");
}

#[test]
fn the_global_list_is_the_one_that_the_settings_name() {
    let home = Sandbox::new("settings");
    home.git("", "init -qb work/1 r");
    home.touch("r/a r/b r/c");
    for (path, content) in [(".config/git/ignore", "a"), ("my #list", "b"), ("C", "C")] {
        home.write(path, content);
    }
    home.write("more", "\u{feff}; x\r\n[Core] ExcludesFile = ~/my\\\r\n \"#list\" # y\r\n");
    for (settings, names) in [
        ("[alias]\nx = \"!a \\\"; b\"\n[core \"x\"]\nexcludesfile = ~/C", "b c"),
        ("[include]\npath = more", "a c"),
        ("[includeIf \"gitdir:~/r/\"]\npath = ~/more", "a c"),
        ("[includeIf \"gitdir/i:R/.git\"]\npath = more", "a c"),
        ("[includeIf \"gitdir:./other/\"]\npath = more", "b c"),
        ("[includeIf \"onbranch:work/\"]\npath = more", "a c"),
        ("[core]\nexcludesfile = ../C\nignorecase", "a b"),
        ("[core]\nexcludesfile =", "a b c"),
    ] {
        home.write(".gitconfig", settings);
        home.expect("r", names);
    }
}

#[test]
fn every_format_of_the_index_is_read() {
    let home = Sandbox::new("index");
    let long = "n".repeat(200);
    for format in ["sha1", "sha256"] {
        home.git("", &format!("init -q --object-format={format} {format}"));
        home.write(&format!("{format}/.gitignore"), "*");
        (0..200).for_each(|it| home.write(&format!("{format}/d{}/{it}", it / 150), ""));
        home.touch(&format!("{format}/{long} {format}/z {format}/new {format}/never"));
        for change in [
            &format!("add -f d0 d1 z {long}"),
            "add -fN new",
            "update-index --index-version 4",
            "config splitIndex.maxPercentChange 100",
            "update-index --split-index",
            "rm -rq --cached d0 d1/170",
            "update-index --chmod=+x z",
        ] {
            home.git(format, change);
            assert_eq!(home.sent(&[format]), home.listed_by_git(format), "{change}");
        }
    }
}

struct Dice(std::vec::IntoIter<u8>);

impl Dice {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[usize::from(self.0.next().unwrap()) % choices.len()]
    }

    fn folder(&mut self) -> String {
        [(); 2].map(|()| self.pick(&["", "a/", "b/", "a.d/", "é/"])).concat()
    }

    fn list(&mut self) -> String {
        let names = [
            "a",
            "b",
            "x",
            "X",
            "x.o",
            "*.o",
            "*",
            "**",
            "?",
            "??",
            "[a-x]",
            "[!x]*",
            "a*",
            "*.*",
            "é",
            ".",
            "x\\",
            "x\\ ",
            "\\#x",
            "#x",
            "\\!x",
            "[x",
            "[[:upper:]]",
            "\\x",
        ];
        let mut line = || {
            let start = self.pick(&["", "", "", "!", "!", "/", "!/", "**/", "./"]);
            let (outer, name) = (self.pick(&names), self.pick(&names));
            let outer =
                if self.pick(&["", "", "/"]) == "/" { format!("{outer}/") } else { "".into() };
            [start, &outer, name, self.pick(&["\n", "\n", "/\n", " \n", "\r\n", "/**\n"])].concat()
        };
        [(); 3].map(|()| line()).concat()
    }
}

#[test]
fn random_repositories_give_what_git_lists() {
    for seed in 0..60 {
        let home = Sandbox::new(&format!("seed-{seed}"));
        let dice = &mut Dice(noise(seed, 1000).into_iter());
        home.git("", "init -q --template= r");
        home.write("r/a/b/x", "");
        let mut add = "add|-f|--".to_owned();
        for index in 0..30 {
            let path = dice.folder() + dice.pick(&["x", "X", "x.o", "x ", "#x", "!x", "ü", "[x"]);
            home.write(&format!("r/{path}"), "");
            if index < 4 {
                add += &format!("|{path}");
            }
        }
        home.git("r", &add);
        let lists = [(); 3].map(|()| format!("r/{}.gitignore", dice.folder()));
        let others = ["r/.gitignore", "r/.git/info/exclude", ".config/git/ignore"];
        lists.iter().map(|it| &**it).chain(others).for_each(|it| home.write(it, &dice.list()));
        for folder in ["r", "r/a", "r/a/b"] {
            assert_eq!(home.sent(&[folder]), home.listed_by_git(folder), "seed {seed}, {folder}");
        }
    }
}
