//! What follows from each thing that a survey finds.

use skybridge_base::Result;

use super::{Consent, Probe, Survey};
use crate::receive::journal::History;
use crate::receive::tree::{Fate, Held, Tree};
use crate::tally::Tally;
use crate::wire::{Kind, Verdict};
use crate::{ConflictChoice, FileKind, StoredEntry, names};

impl Survey {
    pub(super) fn learn(
        &mut self,
        probe: Probe,
        found: Option<StoredEntry>,
        tree: &mut Tree,
        tally: &mut Tally,
    ) -> Result<()> {
        match (probe, found) {
            (Probe::Conflict(entry), Some(found))
                if self.outdated.contains(&entry) || !self.was_saved(tree.name(entry), &found) =>
            {
                let is_folder = tree.manifest[entry].kind == Kind::Folder;
                self.conflicts.insert(entry, is_folder && found.kind == FileKind::Folder);
            }
            (Probe::Begun(_), Some(_)) => self.resumes = true,
            (Probe::Place(entry, _), None)
                if self.history().is_some_and(|it| it.was_refused(&tree.path(entry))) =>
            {
                tree.respell(entry)?;
                self.waiting.push_back(Probe::Place(entry, Consent::default()));
            }
            (Probe::Place(entry, consent), Some(found)) => {
                let Some(fate) = self.meet(entry, consent, &found, tree) else {
                    tree.renumber(entry);
                    self.waiting.push_back(Probe::Place(entry, Consent::default()));
                    return Ok(());
                };
                tree.set_fate(entry, fate);
                if fate == Fate::Pass {
                    tally.remark(Verdict::Skipped, || tree.path(entry), "it exists already");
                }
            }
            (
                Probe::Partial(entry, path),
                Some(StoredEntry { kind: FileKind::File, stamp, .. }),
            ) if tree.restaged.insert(entry) => {
                if path != tree.staged_path(entry) {
                    tree.old_partials.insert(entry, path);
                }
                let held = Held { length: stamp.size, is_staged: true };
                let is_usable = (1..=tree.manifest[entry].size).contains(&stamp.size);
                if is_usable && tree.held.insert(entry, held).is_none() {
                    self.reusable_bytes += stamp.size;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn history(&self) -> Option<&History> {
        self.earlier.as_ref().map(|earlier| &earlier.history)
    }

    /// Whether an earlier run put it there, and nothing shows that it has been edited since.
    fn was_saved(&self, path: &str, found: &StoredEntry) -> bool {
        self.history().is_some_and(|it| it.made(path, found) || it.may_have_made(path, found))
    }

    /// What becomes of an entry whose name exists. `None` if it must take another name. What has a
    /// name is the receiver's, even if an earlier run saved it, so only `consent` replaces it.
    fn meet(
        &mut self,
        entry: u32,
        Consent { choice, spares_edits }: Consent,
        found: &StoredEntry,
        tree: &mut Tree,
    ) -> Option<Fate> {
        let (path, offered) = (tree.path(entry), tree.made(entry));
        let was_saved = self.was_saved(&path, found);
        let overwrites = choice == ConflictChoice::Overwrite && (was_saved || !spares_edits);
        let is_skipped = choice == ConflictChoice::Skip
            && (!was_saved || self.history().is_some_and(|it| it.is_outdated(&path, &offered)));
        let length = found.stamp.size;
        let is_same_size =
            offered.kind == Kind::File && found.kind == FileKind::File && length == offered.size;
        let fate = match (offered.kind, found.kind) {
            (Kind::Folder, FileKind::Folder) if was_saved || choice != ConflictChoice::KeepBoth => {
                let consent = Consent { choice, spares_edits: spares_edits || was_saved };
                let children = tree.manifest.children(Some(entry));
                let wanted = children.filter(|&child| tree.fate(child) != Fate::Pass);
                self.waiting.extend(wanted.map(|child| Probe::Place(child, consent)));
                return Some(if was_saved { Fate::Replace } else { Fate::Keep });
            }
            (Kind::Link, FileKind::Link)
                if (was_saved || overwrites) && found.target == offered.target =>
            {
                return Some(Fate::Keep);
            }
            _ if is_skipped => return Some(Fate::Pass),
            (Kind::File | Kind::Stream | Kind::Link, FileKind::File | FileKind::Link)
                if overwrites =>
            {
                self.replaced.insert(identity(&path, found)).then_some(Fate::Replace)?
            }
            // It stays if it proves identical. If not, the newcomer finds the name taken.
            _ if was_saved && is_same_size => Fate::Create,
            _ => return None,
        };
        tree.existing.insert(entry, found.stamp);
        if is_same_size && length > 0 {
            tree.held.insert(entry, Held { length, is_staged: false });
            self.reusable_bytes += length;
        }
        Some(fate)
    }
}

/// Equal for two paths that may be one file, as a disk can ignore case without saying so.
fn identity(path: &str, StoredEntry { stamp, .. }: &StoredEntry) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&stamp.size.to_le_bytes());
    for time in [stamp.modified, stamp.revision] {
        hasher.update(&time.unwrap_or_default().to_le_bytes());
    }
    hasher.update(names::folded(path).as_bytes()).finalize().into()
}
