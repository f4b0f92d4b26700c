//! What git ignores: gitignore(5), less whatever a repository tracks. Git itself is never run, as
//! it may be missing, and a repository's settings can make it run other programs.

use std::collections::BTreeMap;
use std::iter::successors;
use std::rc::Rc;

use serde_bytes::ByteBuf;
use skybridge_base::Result;

use super::config::{Config, Environment, GitDir};
use super::files::{Files, Halt, join, split};
use super::index;
use crate::Fetched;
use crate::send::patterns::Patterns;

pub const GITIGNORE: &str = ".gitignore";

#[derive(Debug)]
pub struct Git {
    environment: Environment,
    files: Files,
    /// By the path of their top folder.
    trees: BTreeMap<Vec<u8>, Rc<Tree>>,
    /// The folders that hold what the user chose, by their real path.
    parents: BTreeMap<Vec<u8>, Option<Place>>,
}

/// A repository's working tree, or a folder outside any, which counts as a new repository.
#[derive(Debug, Default)]
struct Tree {
    /// Absolute. Unknown if the source has no paths.
    top: Option<Vec<u8>>,
    /// The user's global list, then `info/exclude`.
    excludes: [Patterns; 2],
    /// Sorted, and in lower case if case is ignored.
    tracked: Vec<Vec<u8>>,
    ignores_case: bool,
}

/// The `.gitignore` files that hold in a folder, nearest first.
#[derive(Debug)]
struct List {
    patterns: Patterns,
    /// How much of a path leads to the folder that holds this file.
    prefix: usize,
    outer: Option<Rc<List>>,
}

/// A file or folder as git sees it.
#[derive(Clone, Debug, Default)]
pub struct Place {
    tree: Rc<Tree>,
    /// From the top of the tree.
    path: Vec<u8>,
    lists: Option<Rc<List>>,
    /// A pattern names it, or a folder that holds it.
    is_ignored: bool,
    /// The same thing as it is seen through the link that led here. The rules of both hold.
    through_link: Option<Box<Place>>,
}

impl Git {
    pub fn new(environment: &[ByteBuf]) -> Self {
        Self {
            environment: Environment(environment.iter().map(|pair| pair.to_vec()).collect()),
            files: Files::default(),
            trees: BTreeMap::new(),
            parents: BTreeMap::new(),
        }
    }

    pub fn learn(&mut self, path: Vec<u8>, file: Fetched) {
        self.files.learn(path, file);
    }

    /// A chosen folder is seen as by a git that is run inside it.
    pub fn place_of_chosen(&mut self, path: Option<&[u8]>, is_folder: bool) -> Result<Place, Halt> {
        let Some((parent, name)) = path.and_then(split) else { return Ok(Place::default()) };
        let parent = self.real_path(parent)?;
        let path = join(&parent, name);
        let real = if is_folder { self.real_path(&path)? } else { Vec::new() };
        if real != path {
            // A file or, to git, a link.
            let place = self.parent(&parent)?.map(|it| it.child(name, false)).unwrap_or_default();
            if !is_folder || place.is_left_out() {
                return Ok(place);
            }
        }
        self.locate(&real)?.map_or_else(|| self.open(&real, None), Ok)
    }

    /// The place of a followed link's `target`, or else `place` itself.
    pub fn behind_link(
        &mut self,
        place: Place,
        target: Option<&[u8]>,
        is_folder: bool,
    ) -> Result<Place, Halt> {
        if target.is_none() {
            return Ok(place);
        }
        Ok(Place { through_link: Some(place.into()), ..self.place_of_chosen(target, is_folder)? })
    }

    /// Moves to the folder's own repository, if the `.git` in it is one.
    pub fn enter_repository(&mut self, place: &mut Place) -> Result<(), Halt> {
        let Some(top) = &place.tree.top else { return Ok(()) };
        // Git takes a folder in which it tracks files for a plain one.
        if !place.path.is_empty() && !place.holds_tracked() {
            let folder = [top, &b"/"[..], &place.path].concat();
            if let Some(git_dir) = self.git_dir(&folder)? {
                *place = self.open(&folder, Some(git_dir))?;
            }
        }
        Ok(())
    }

    fn real_path(&self, path: &[u8]) -> Result<Vec<u8>, Halt> {
        Ok(self.files.real_path(path)?.unwrap_or(path).to_vec())
    }

    fn parent(&mut self, folder: &[u8]) -> Result<Option<&Place>, Halt> {
        if !self.parents.contains_key(folder) {
            let mut place = self.locate(folder)?;
            place.as_mut().map(|place| self.read_gitignore(place, folder)).transpose()?;
            self.parents.insert(folder.to_vec(), place);
        }
        Ok(self.parents[folder].as_ref())
    }

    /// A folder in the nearest repository, with the `.gitignore` files above it.
    fn locate(&mut self, real: &[u8]) -> Result<Option<Place>, Halt> {
        let mut steps = Vec::new();
        let mut folder = real;
        let git_dir = loop {
            if let Some(git_dir) = self.git_dir(folder)? {
                break git_dir;
            }
            let Some((parent, name)) = split(folder) else { return Ok(None) };
            steps.push((parent, name));
            folder = parent;
        };
        let mut place = self.open(folder, Some(git_dir))?;
        for (parent, name) in steps.into_iter().rev() {
            self.read_gitignore(&mut place, parent)?;
            place = place.child(name, true);
        }
        Ok(Some(place))
    }

    fn read_gitignore(&self, place: &mut Place, real: &[u8]) -> Result<(), Halt> {
        let path = join(real, GITIGNORE.as_bytes());
        // Git follows no link here.
        if self.files.real_path(&path)? == Some(&path) {
            place.add_list(self.patterns(&path)?);
        }
        Ok(())
    }

    fn patterns(&self, path: &[u8]) -> Result<Patterns, Halt> {
        Ok(Patterns::of_git(&String::from_utf8_lossy(path), self.files.content(path)?)?)
    }

    /// In a linked worktree or a submodule, `.git` is a file that names the real one.
    fn git_dir(&self, top: &[u8]) -> Result<Option<GitDir>, Halt> {
        let dot_git = join(top, b".git");
        let named = self.files.content(&dot_git)?.strip_prefix(b"gitdir: ");
        let path = named.map_or(dot_git, |path| join(top, path.trim_ascii_end()));
        let Some(own) = self.files.real_path(&path)? else { return Ok(None) };
        let common = join(own, self.files.content(&join(own, b"commondir"))?.trim_ascii_end());
        let is_repository = !self.files.content(&join(own, b"HEAD"))?.is_empty();
        Ok(is_repository.then(|| GitDir { own: own.to_vec(), common }))
    }

    fn open(&mut self, top: &[u8], git_dir: Option<GitDir>) -> Result<Place, Halt> {
        if !self.trees.contains_key(top) {
            let tree = self.read_tree(top, git_dir.as_ref())?;
            self.trees.insert(top.to_vec(), Rc::new(tree));
            if git_dir.is_some() {
                // Frees the index.
                self.files = Files::default();
            }
        }
        Ok(Place { tree: self.trees[top].clone(), ..Place::default() })
    }

    fn read_tree(&self, top: &[u8], git_dir: Option<&GitDir>) -> Result<Tree, Halt> {
        let Config { excludes_file, ignores_case, is_sha256, .. } =
            Config::load(&self.files, &self.environment, git_dir)?;
        let mut tree = Tree { top: Some(top.to_vec()), ignores_case, ..Tree::default() };
        match (excludes_file, self.environment.user_file(b"ignore")) {
            (Some(path), _) => tree.excludes[0] = self.patterns(&join(top, &path))?,
            (None, Some(path)) if self.files.answer(&path)?.error.is_none() => {
                tree.excludes[0] = self.patterns(&path)?;
            }
            _ => {}
        }
        if let Some(GitDir { own, common }) = git_dir {
            tree.excludes[1] = self.patterns(&join(common, b"info/exclude"))?;
            tree.tracked = index::tracked(&self.files, own, if is_sha256 { 32 } else { 20 })?;
        }
        if ignores_case {
            tree.tracked.iter_mut().for_each(|path| path.make_ascii_lowercase());
        }
        tree.tracked.sort_unstable();
        Ok(tree)
    }
}

impl Place {
    pub fn add_list(&mut self, patterns: Patterns) {
        let prefix = self.path.len() + usize::from(!self.path.is_empty());
        self.lists = Some(Rc::new(List { patterns, prefix, outer: self.lists.take() }));
    }

    pub fn child(&self, name: &[u8], is_folder: bool) -> Self {
        let path = [&self.path[..], if self.path.is_empty() { b"" } else { b"/" }, name].concat();
        let lists = successors(self.lists.as_deref(), |list| list.outer.as_deref());
        let lists = lists.map(|list| (&list.patterns, list.prefix));
        let mut all = lists.chain(self.tree.excludes.iter().rev().map(|patterns| (patterns, 0)));
        let excludes = |(patterns, prefix): (&Patterns, usize)| {
            patterns.excludes(&path[prefix..], is_folder, self.tree.ignores_case)
        };
        let is_ignored = self.is_ignored || name == b".git" || all.find_map(excludes) == Some(true);
        let through_link = self.through_link.as_ref().map(|it| it.child(name, is_folder).into());
        Self { tree: self.tree.clone(), path, lists: self.lists.clone(), is_ignored, through_link }
    }

    /// The user's own pattern has taken it back in.
    pub fn include(&mut self) {
        self.is_ignored = false;
        self.through_link.iter_mut().for_each(|place| place.include());
    }

    pub fn is_left_out(&self) -> bool {
        let is_tracked =
            || self.tree.tracked.binary_search(&self.key()).is_ok() || self.holds_tracked();
        (self.is_ignored && !is_tracked())
            || self.through_link.as_ref().is_some_and(|place| place.is_left_out())
    }

    fn holds_tracked(&self) -> bool {
        let (tracked, mut prefix) = (&self.tree.tracked, self.key());
        prefix.push(b'/');
        let first = tracked.get(tracked.partition_point(|path| *path < prefix));
        first.is_some_and(|path| path.starts_with(&prefix))
    }

    fn key(&self) -> Vec<u8> {
        if self.tree.ignores_case { self.path.to_ascii_lowercase() } else { self.path.clone() }
    }
}
