//! The paths that a repository tracks, from its index. The format is gitformat-index(5).

use skybridge_base::Result;

use super::files::{Files, Halt, join, unreadable};

/// Times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const HAS_MORE_FLAGS: u16 = 0x4000;

struct Index<'a> {
    paths: Vec<Vec<u8>>,
    /// The extension of a split index: the hash of the shared one, then what is deleted from it.
    link: Option<&'a [u8]>,
}

pub fn tracked(files: &Files, git_dir: &[u8], hash_bytes: usize) -> Result<Vec<Vec<u8>>, Halt> {
    let path = join(git_dir, b"index");
    if files.real_path(&path)?.is_none() {
        return Ok(Vec::new());
    }
    let damaged = || unreadable(&path, "it is damaged, or of a newer format");
    let Index { mut paths, link } = parse(files.content(&path)?, hash_bytes).ok_or_else(damaged)?;
    let link = link.and_then(|link| link.split_at_checked(hash_bytes));
    if let Some((hash, deleted)) = link.filter(|(hash, _)| hash.iter().any(|&byte| byte != 0)) {
        let name =
            hash.iter().fold("sharedindex.".to_owned(), |it, byte| format!("{it}{byte:02x}"));
        let shared = files.content(&join(git_dir, name.as_bytes()))?;
        let mut shared = parse(shared, hash_bytes).ok_or_else(damaged)?.paths;
        clear_marked(&mut shared, deleted).ok_or_else(damaged)?;
        paths.append(&mut shared);
        // An entry that replaces a shared one has no name of its own.
        paths.retain(|path| !path.is_empty());
    }
    Ok(paths)
}

fn parse(file: &[u8], hash_bytes: usize) -> Option<Index<'_>> {
    let rest = &mut file.get(..file.len().checked_sub(hash_bytes)?)?.strip_prefix(b"DIRC")?;
    let version = Some(u32::from_be_bytes(take(rest)?)).filter(|it| (2..=4).contains(it))?;
    let mut paths: Vec<Vec<u8>> = Vec::new();
    for _ in 0..u32::from_be_bytes(take(rest)?) {
        let before = rest.len();
        rest.split_off(..STAT_BYTES + hash_bytes)?;
        if u16::from_be_bytes(take(rest)?) & HAS_MORE_FLAGS != 0 {
            take::<2>(rest)?;
        }
        let mut shared: &[u8] = &[];
        if version == 4 {
            let last = paths.last().map_or(shared, Vec::as_slice);
            shared = &last[..last.len().checked_sub(take_varint(rest)?)?];
        }
        let own = rest.split_off(..rest.iter().position(|&byte| byte == 0)?)?;
        paths.push([shared, own].concat());
        rest.split_off(..if version == 4 { 1 } else { 8 - (before - rest.len()) % 8 })?;
    }
    let mut link = None;
    while let Some(signature) = take::<4>(rest) {
        let length = u32::from_be_bytes(take(rest)?);
        let extension = rest.split_off(..length as usize)?;
        link = link.or((&signature == b"link").then_some(extension));
    }
    Some(Index { paths, link })
}

/// Empties the paths whose bits are set in an EWAH bitmap.
fn clear_marked(paths: &mut [Vec<u8>], mut bitmap: &[u8]) -> Option<()> {
    if bitmap.is_empty() {
        return Some(());
    }
    let rest = &mut bitmap;
    let (_bits, words) = (take::<4>(rest)?, u32::from_be_bytes(take(rest)?));
    let words = &mut rest.split_off(..(words as usize).checked_mul(8)?)?;
    let mut groups = paths.chunks_mut(64);
    while let Some(marker) = take(words).map(u64::from_be_bytes) {
        for group in groups.by_ref().take((marker >> 1) as u32 as usize) {
            group.iter_mut().filter(|_| marker & 1 == 1).for_each(Vec::clear);
        }
        for _ in 0..marker >> 33 {
            let word = u64::from_be_bytes(take(words)?);
            let group = groups.next().unwrap_or_default().iter_mut().enumerate();
            group.filter(|(bit, _)| (word >> bit) & 1 == 1).for_each(|(_, path)| path.clear());
        }
    }
    Some(())
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

fn take_varint(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let [byte] = take(rest)?;
        value = value.checked_add(usize::from(byte & 0x7f))?;
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
